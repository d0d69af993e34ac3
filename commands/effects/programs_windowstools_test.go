package effects

import "testing"

func winProgramCases() [][2]string {
	return [][2]string{
		{`robocopy a b /MIR /XD c /LOG:d`, `write d; read a+ stored; write b+; delete b\*+`},
		{`robocopy a b /MIR /L`, ``},
		{`robocopy a b *.x`, `read a\*.x stored; write b\*.x`},
		{`xcopy a b /e`, `read a+ stored; write b+`},
		{`attrib a & attrib -r b /s`, `mode b+`},
		{`findstr /si x s\*.cs & findstr /m x a & find /c "x" b`, `read s+ shown; read a; read b`},
		{`find . -name a -delete`, `delete **\a`},
		{`sort a /o b`, `read a stored; write b`},
		{`certutil -decode a b.exe & b.exe`, `read a stored; write b.exe; decoded-execution`},
		{`bitsadmin /transfer j https://h/a C:\a`, `net h; write C:\a`},
		{`forfiles /p s /m *.o /c "cmd /c del @file"`, `delete s\*.o`},
		{`wsl -d u --cd /mnt/d rm -r a`, `delete D:\a+`},
		{`reg query HKLM\a & reg delete HKLM\a`, `registry-mutation`},
		{`reg query HKCU\Environment`, `env * shown`},
		{`sc query a & schtasks /query & icacls a & bcdedit & net user & format /? & shutdown /a`, ``},
		{`sc delete a & schtasks /Create & icacls a /grant:r b:F`, `service-mutation; scheduled-task-mutation; acl-mutation`},
		{`format D: & wmic service call x & net user a b`, `disk-mutation; wmi-cim-mutation; system-mutation`},
		{`setx a b & setx a b /M`, `persistent-environment; registry-mutation`},
		{`taskkill /im node.exe & wmic process where name="node.exe" delete`, ``},
		{`taskkill /f /fi "status eq running" & taskkill /im wakebook.exe`, `process-termination; hook-tamper`},
	}
}

func TestWindowsPrograms(t *testing.T) { winExpect(t, Cmd, winTestEnv(), winProgramCases()) }

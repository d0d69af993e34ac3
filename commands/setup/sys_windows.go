package setup

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

// keepOwner does nothing: a new file takes its access list from its folder.
func keepOwner(*os.File, fs.FileInfo) {}

func writable(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() && info.Mode()&0o200 == 0 {
		return fs.ErrPermission
	}
	return err
}

// exposure says which broad groups may read or change a file or folder, and how to end that. It reads only its access list.
func exposure(path string, info fs.FileInfo) (who, fix string, err error) {
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return "", "", err
	}
	rights := "F"
	if info.IsDir() {
		rights = "(OI)(CI)F"
	}
	fix = `icacls "` + path + `" /inheritance:r /grant:r "%USERNAME%:` + rights + `"`
	list, _, err := descriptor.DACL()
	if err != nil || list == nil {
		return "it has no access list", fix, nil
	}
	const access = windows.FILE_READ_DATA | windows.FILE_WRITE_DATA | windows.GENERIC_READ | windows.GENERIC_WRITE | windows.GENERIC_ALL
	groups := map[string]string{
		"S-1-1-0": "Everyone", "S-1-5-4": "Interactive", "S-1-5-7": "Anonymous", "S-1-5-11": "Authenticated Users",
		"S-1-5-32-545": "Users", "S-1-5-32-546": "Guests",
	}
	var names []string
	for i := range uint32(list.AceCount) {
		var entry *windows.ACCESS_ALLOWED_ACE
		if err := windows.GetAce(list, i, &entry); err != nil {
			return "", "", err
		}
		if entry.Header.AceType != windows.ACCESS_ALLOWED_ACE_TYPE || entry.Header.AceFlags&windows.INHERIT_ONLY_ACE != 0 || entry.Mask&access == 0 {
			continue
		}
		if sid := (*windows.SID)(unsafe.Pointer(&entry.SidStart)).String(); groups[sid] != "" && !slices.Contains(names, groups[sid]) {
			names, fix = append(names, groups[sid]), fix+" /remove:g *"+sid
		}
	}
	if len(names) == 0 {
		return "", "", nil
	}
	return "its access list admits " + strings.Join(names, ", "), fix, nil
}

package effects

func windowsProgram(string) program { return nil }

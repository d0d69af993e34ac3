package effects

import "strings"

// usualVariable returns the value of a variable that the Env itself fixes, or "".
func (a *analyser) usualVariable(key string) string {
	switch {
	case key == "HOME", a.env.Windows && key == "USERPROFILE":
		return a.env.Home
	case key == "TMPDIR", a.env.Windows && (key == "TEMP" || key == "TMP"):
		return a.env.Temp
	case key == "PWD":
		return a.dir
	}
	return ""
}

// defaultVariable returns the value that a variable has on an ordinary machine, or "".
func (a *analyser) defaultVariable(key string) string {
	if a.env.Home == "" {
		return ""
	}
	home := func(rest string) string { return a.env.Abs(a.env.Home, rest) }
	switch key {
	case "USER", "LOGNAME", "USERNAME":
		return a.env.Base(a.env.Home)
	case "XDG_CONFIG_HOME":
		return home(".config")
	case "XDG_CACHE_HOME":
		return home(".cache")
	case "XDG_DATA_HOME":
		return home(".local/share")
	case "XDG_STATE_HOME":
		return home(".local/state")
	case "DSH_HOME":
		return home(".dsh")
	case "CODEX_HOME":
		return home(".codex")
	case "CLAUDE_CONFIG_DIR":
		return home(".claude")
	case "CLAUDE_PROJECT_DIR":
		return a.env.Dir
	case "WAKEBOOK_HOME":
		return home(".local/state/wakebook")
	case "HISTFILE":
		return home(".bash_history")
	case "KUBECONFIG":
		return home(".kube/config")
	}
	if !a.env.Windows {
		return ""
	}
	switch key {
	case "APPDATA":
		return home("AppData/Roaming")
	case "LOCALAPPDATA":
		return home("AppData/Local")
	case "ONEDRIVE":
		return home("OneDrive")
	case "HOMEPATH":
		return a.env.Home[max(0, a.env.rootLen(a.env.Home)-1):]
	case "HOMEDRIVE", "SYSTEMDRIVE":
		return "C:"
	case "SYSTEMROOT", "WINDIR":
		return `C:\Windows`
	case "COMSPEC":
		return `C:\Windows\System32\cmd.exe`
	case "PROGRAMFILES", "PROGRAMW6432":
		return `C:\Program Files`
	case "PROGRAMFILES(X86)":
		return `C:\Program Files (x86)`
	case "PROGRAMDATA", "ALLUSERSPROFILE":
		return `C:\ProgramData`
	case "PUBLIC":
		return `C:\Users\Public`
	}
	return ""
}

// ordinaryVariable reports whether a variable is one that machines and tools set, and that holds no secret
// even if a loaded file sets it.
func ordinaryVariable(key string) bool {
	return oneOf(key, "PATH SHELL USER LOGNAME USERNAME HOSTNAME LANG TERM EDITOR OLDPWD UID RANDOM SECONDS CI DEBUG "+
		"PORT NODE_ENV APP_ENV RAILS_ENV LOG_LEVEL VIRTUAL_ENV PYTHONPATH GOPATH JAVA_HOME")
}

// SecretName reports whether the name of a variable suggests that it holds a credential.
func SecretName(name string) bool {
	parts := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return r == '_' || r == '-' || r == '.' })
	if len(parts) == 0 {
		return false
	}
	last := parts[len(parts)-1]
	if oneOf(last, "FILE PATH DIR HOME NAME ID SOCK LIMIT COUNT LENGTH TTL TYPE ENABLED EXPIRY TIMEOUT HELPER URL ENDPOINT") {
		return oneOf(strings.Join(parts, "_"), "DATABASE_URL DB_URL POSTGRES_URL MYSQL_URL MONGO_URL MONGODB_URL AWS_ACCESS_KEY_ID") ||
			last == "URL" && strings.Contains(strings.ToUpper(name), "WEBHOOK")
	}
	for i, part := range parts {
		for _, suffix := range []string{"SECRET", "SECRETS", "TOKEN", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "CREDENTIAL", "CONNECTIONSTRING"} {
			if strings.HasSuffix(part, suffix) {
				return true
			}
		}
		if i > 0 && part == "KEY" && !oneOf(parts[i-1], "PUBLIC PUB CACHE SORT PRIMARY PARTITION PUBLISHABLE") {
			return true
		}
	}
	return len(parts) > 1 && (oneOf(last, "PASS PWD PAT DSN AUTH CREDS") || parts[len(parts)-2] == "CONNECTION" && last == "STRING" ||
		last == "URI" && strings.HasPrefix(parts[0], "MONGO") || last == "CREDENTIALS" && parts[0] != "GOOGLE")
}

// oneOf reports whether s is one of the space-separated words of list.
func oneOf(s, list string) bool {
	if s == "" || strings.IndexByte(s, ' ') >= 0 {
		return false
	}
	for from := 0; ; {
		i := strings.Index(list[from:], s)
		if i < 0 {
			return false
		}
		start, end := from+i, from+i+len(s)
		if (start == 0 || list[start-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
		from = start + 1
	}
}

package hygiene

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// The functions here judge a name alone. They take it in lower case.

func isMetadata(name string) bool {
	switch strings.ToLower(name) {
	case ".git", ".hg", ".svn", ".bzr", ".jj", ".sl", "_darcs":
		return true
	}
	return false
}

func isDependencies(name string) bool {
	switch name {
	case "node_modules", "bower_components", "jspm_packages", "vendor", "_vendor", "third_party", "site-packages", "dist-packages",
		"pods", "__pycache__", ".venv", "venv", ".yarn", ".pnpm-store", ".terraform":
		return true
	}
	return false
}

func isSourceFolder(name string) bool {
	switch name {
	case "src", "source", "sources", "lib", "libs", "app", "apps", "cmd", "pkg", "internal", "include", "packages", "crates",
		"scripts", "bin", "doc", "docs", "documentation", "man", "migrations":
		return true
	}
	return isTestFolder(name)
}

func isTestFolder(name string) bool {
	switch name {
	case "test", "tests", "__tests__", "spec", "specs", "e2e", "t", "testsuite":
		return true
	}
	return false
}

func isFixtureFolder(name string, inTests bool) bool {
	switch name {
	case "golden", "goldens", "__snapshots__", "__mocks__", "cassettes", "corpus", "testcases", "testfiles", "test-files", "test_files", "samples":
		return true
	case "data", "files", "input", "inputs", "expected", "resources", "cases", "assets", "snapshots", "baselines", "examples":
		return inTests
	}
	return strings.Contains(name, "fixture") || strings.Contains(name, "test") && strings.HasSuffix(name, "data")
}

func isScratchFolder(name string, top bool) bool {
	return name == "tmp" || name == "scratch" || name == ".tmp" || name == ".scratch" || top && name == "temp"
}

func isDeliveryFolder(name string) bool {
	switch name {
	case "final", "release", "releases", "published", "deliverables", "reports":
		return true
	}
	return false
}

func isSourceFile(name string) bool {
	switch path.Ext(name) {
	case ".go", ".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".hh", ".s", ".m", ".mm", ".rs", ".zig", ".swift", ".java", ".kt", ".kts", ".scala",
		".cs", ".fs", ".vb", ".py", ".pyi", ".pyx", ".ipynb", ".rb", ".php", ".pl", ".pm", ".lua", ".r", ".jl", ".dart", ".ex", ".exs", ".erl",
		".hs", ".ml", ".clj", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte", ".css", ".scss", ".sh", ".bash",
		".ps1", ".bat", ".cmd", ".sql", ".proto", ".tf", ".tex", ".cmake", ".mk", ".gradle", ".csproj", ".sln":
		return true
	}
	switch name {
	case "makefile", "dockerfile", "cmakelists.txt", "package.json", "tsconfig.json", "go.mod", "cargo.toml", "pyproject.toml", "setup.cfg",
		"requirements.txt", "gemfile", "pom.xml":
		return true
	}
	return false
}

func isDocumentation(name string) bool {
	stem, ext, _ := strings.Cut(name, ".")
	switch stem {
	case "readme", "license", "licence", "copying", "notice", "authors", "contributing", "changelog", "changes", "change", "history", "news",
		"security", "agents", "claude":
		return ext == "" || ext == "md" || ext == "txt" || ext == "rst" || ext == "log" && strings.HasPrefix(stem, "change")
	}
	return false
}

func isLockfile(name string) bool {
	switch name {
	case "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "go.sum", "go.work.sum", "packages.lock.json", "package.resolved":
		return true
	}
	ext := path.Ext(name)
	return ext == ".lock" || ext == ".lockb" || ext == ".lockfile"
}

// looksSecret is wider than what a restore point marks as a credential: a wrong guess only keeps a file.
func looksSecret(name string) bool {
	for rest := name; path.Ext(rest) != ""; rest = strings.TrimSuffix(rest, path.Ext(rest)) {
		switch strings.TrimSuffix(path.Ext(rest), "~") {
		case ".pem", ".key", ".p12", ".pfx", ".crt", ".cer", ".cert", ".der", ".csr", ".p7b", ".p8", ".jks", ".keystore", ".gpg", ".pgp", ".asc", ".env":
			return true
		}
	}
	return strings.HasPrefix(name, ".env") || hasWord(name, func(word string) bool {
		word = strings.TrimSuffix(word, "s")
		// In lower case, clientSecret is one word.
		return word == "cred" || word == "key" || word == "netrc" || slices.ContainsFunc(
			[]string{"secret", "credential", "password", "passwd", "token", "apikey", "privatekey", "secretkey", "accesskey", "sshkey"},
			func(end string) bool { return strings.HasSuffix(word, end) })
	})
}

func hasWord(name string, is func(word string) bool) bool {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if is(word) {
			return true
		}
	}
	return false
}

// What a conventional name says that a file is.
const (
	aLog       = "Log of a command's output"
	aBackup    = "Backup that an editor, a merge or a patch left"
	aReject    = "Hunks that a patch could not apply"
	aTemporary = "Temporary file"
)

// litterKind returns what a conventional litter name says that a file is, or "".
func litterKind(name string) string {
	// Rotated logs and repeated backups have a number or a date added: a.log.2.gz, a.log-20260902, a.bak2.
	whole := strings.TrimSuffix(name, ".gz")
	stem := strings.TrimRight(whole, ".-_0123456789")
	ext := path.Ext(stem)
	if added := whole[len(stem):]; (ext == ".log" || ext == ".temp") && added != "" && !strings.ContainsAny(added[:1], ".-_") {
		return "" // counts.log2 holds logarithms, and probe.temp1 temperatures
	}
	switch {
	case ext == ".log" || stem == "nohup.out":
		return aLog
	case ext == ".rej":
		return aReject
	case ext == ".orig" || ext == ".bak" || ext == ".backup" || ext == ".swp" || ext == ".swo" || len(name) > 1 && strings.HasSuffix(name, "~") ||
		len(name) > 2 && name[0] == '#' && name[len(name)-1] == '#':
		return aBackup
	case ext == ".tmp" || ext == ".temp" || ext == ".stackdump":
		return aTemporary
	}
	return ""
}

// isStrayLog reports whether a log is named for the command that wrote it, as a fixture seldom is.
func isStrayLog(name string) bool {
	return hasWord(name, func(word string) bool {
		return slices.Contains([]string{"debug", "nohup", "npm", "yarn", "pytest", "build", "run", "output", "out", "test", "trace"}, word)
	})
}

func isSample(name string) bool {
	return hasWord(name, func(word string) bool {
		return slices.Contains([]string{"sample", "example", "expected", "golden", "fixture"}, word)
	})
}

func isDraft(name string) bool {
	return hasWord(name, func(word string) bool {
		switch word {
		case "draft", "attempt", "wip", "old", "tmp", "temp", "scratch", "checkpoint", "untitled", "debug", "backup", "diff", "patch":
			return true
		}
		return false
	})
}

// isCopy knows the names that file managers, browsers and agents give to a second copy.
func isCopy(name string) bool {
	stem := strings.TrimSuffix(name, path.Ext(name))
	if open := strings.LastIndex(stem, " ("); open > 0 && strings.HasSuffix(stem, ")") && strings.Trim(stem[open+2:], "0123456789)") == "" {
		return true
	}
	stem = strings.TrimRight(stem, "0123456789 -_)")
	before, ok := strings.CutSuffix(stem, "copy")
	return ok && len(before) > 1 && strings.ContainsAny(before[len(before)-1:], " -_.(") || strings.HasPrefix(stem, "copy of ")
}

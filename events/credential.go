package events

import (
	"bytes"
	"strings"
)

// CredentialPath reports whether a slash-separated path, absolute or relative,
// names a credential file or a folder of them, going by the name alone and
// ignoring letter case. Templates, public keys and source code are not
// credentials. It does not allocate.
func CredentialPath(path string) bool {
	var nameBuf, parentBuf [credentialNameMax]byte
	dir, last := credentialSplit(path)
	above, holder := credentialSplit(dir)
	name := credentialOriginal(credentialLower(&nameBuf, last))
	parent := credentialLower(&parentBuf, holder)
	stem, ext := credentialExt(name)

	if credentialTemplate(ext) || string(ext) == "pub" {
		return false
	}
	if credentialName(name) || credentialFormat(stem, ext) || credentialIn(parent, name) {
		return true
	}
	return credentialFolder(name) || credentialBelow(above, parent, name)
}

// credentialNameMax is the longest file name on common file systems. Names are
// byte slices below so that they can be lowered on the stack.
const credentialNameMax = 255

func credentialSplit(path string) (dir, name string) {
	for len(path) > 0 && path[len(path)-1] == '/' {
		path = path[:len(path)-1]
	}
	i := strings.LastIndexByte(path, '/')
	return path[:i+1], path[i+1:]
}

func credentialLower(buf *[credentialNameMax]byte, name string) []byte {
	lower := buf[:copy(buf[:], name[max(0, len(name)-len(buf)):])]
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return lower
}

func credentialExt(name []byte) (stem, ext []byte) {
	if i := bytes.LastIndexByte(name, '.'); i >= 0 {
		return name[:i], name[i+1:]
	}
	return name, nil
}

// credentialOriginal returns the name of the file that name is a backup of, or name.
func credentialOriginal(name []byte) []byte {
	name = bytes.TrimRight(name, "~")
	stem, ext := credentialExt(name)
	switch string(ext) {
	case "bak", "backup", "old", "orig", "save", "swp", "tmp":
		return stem
	}
	return name
}

func credentialTemplate(word []byte) bool {
	switch string(word) {
	case "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema", "j2":
		return true
	}
	return false
}

// credentialSource reports whether ext is that of source code or documentation.
func credentialSource(ext []byte) bool {
	switch string(ext) {
	case "go", "py", "pyc", "rb", "rs", "c", "h", "cc", "cpp", "cs", "java", "kt", "swift", "php",
		"js", "mjs", "cjs", "jsx", "ts", "mts", "tsx", "md", "rst", "html":
		return true
	}
	return false
}

// credentialName knows the names that mean a credential in any folder.
func credentialName(name []byte) bool {
	switch string(name) {
	case ".envrc", ".flaskenv", ".dev.vars", ".netrc", "_netrc", ".authinfo", ".npmrc", ".pypirc", ".pgpass", "pgpass.conf",
		".my.cnf", ".mylogin.cnf", ".git-credentials", ".gitcookies", ".dockercfg", ".dockerconfigjson", ".htpasswd", ".s3cfg",
		".boto", ".passwd-s3fs", ".vault-token", ".vault_pass", ".vault-password", ".terraformrc", "credentials.tfrc.json",
		".databrickscfg", ".credentials", ".secrets", "kubeconfig", "rclone.conf", "kaggle.json", "wallet.dat",
		"application_default_credentials.json", "terraform.tfstate", "key4.db", "logins.json", "login data":
		return true
	}
	if variant, ok := bytes.CutPrefix(name, []byte(".env")); ok && len(variant) > 0 && strings.IndexByte(".-_", variant[0]) >= 0 {
		_, ext := credentialExt(variant)
		return !credentialSource(ext) && !credentialHasTemplate(variant)
	}
	if kind, ok := bytes.CutPrefix(name, []byte("id_")); ok {
		if i := bytes.IndexAny(kind, "_-."); i >= 0 {
			kind = kind[:i]
		}
		_, ext := credentialExt(name)
		switch string(kind) {
		case "rsa", "dsa", "ecdsa", "ed25519":
			return !credentialSource(ext)
		}
	}
	return bytes.HasPrefix(name, []byte("ssh_host_")) && bytes.HasSuffix(name, []byte("_key"))
}

// credentialHasTemplate reports whether any word of name marks a template.
func credentialHasTemplate(name []byte) bool {
	for {
		i := bytes.LastIndexAny(name, ".-_")
		if credentialTemplate(name[i+1:]) {
			return true
		}
		if i < 0 {
			return false
		}
		name = name[:i]
	}
}

// credentialFormat knows key formats, and data files named for what they hold.
func credentialFormat(stem, ext []byte) bool {
	switch string(ext) {
	case "env":
		return !credentialHasTemplate(stem)
	case "pem", "key":
		public := bytes.Contains(stem, []byte("public")) || bytes.HasPrefix(stem, []byte("pubkey")) ||
			bytes.HasSuffix(stem, []byte(".pub")) || bytes.HasSuffix(stem, []byte("_pub")) || bytes.HasSuffix(stem, []byte("-pub"))
		return !public || bytes.Contains(stem, []byte("priv"))
	case "p12", "pfx", "p8", "pk8", "pkcs12", "ppk", "jks", "keystore", "keytab", "kdbx", "keychain", "keychain-db",
		"kubeconfig", "ovpn", "publishsettings":
		return true
	case "json", "yaml", "yml", "toml", "ini", "csv", "tfvars":
		switch string(bytes.TrimLeft(stem, ".")) {
		case "credentials", "secrets", "kubeconfig", "service-account-key", "service_account_key", "serviceaccountkey":
			return true
		case "service-account", "service_account", "serviceaccount":
			return string(ext) == "json" // in YAML it is a Kubernetes manifest
		}
		return bytes.HasPrefix(stem, []byte("client_secret")) && !credentialHasTemplate(stem)
	}
	return false
}

// credentialIn knows the names that mean a credential in one program's folder.
func credentialIn(parent, name []byte) bool {
	switch string(name) {
	case "config.json":
		return string(parent) == ".docker"
	case "config":
		return string(parent) == ".kube" || string(parent) == ".oci"
	case "auth.json":
		switch string(parent) {
		case ".codex", "opencode", ".composer", "composer", "containers":
			return true
		}
	case "oauth_creds.json":
		return string(parent) == ".gemini"
	case "hosts.yml", "hosts.json", "apps.json":
		return string(parent) == "gh" || string(parent) == "github cli" || string(parent) == "github-copilot"
	case "nuget.config":
		return string(parent) == "nuget" || string(parent) == ".nuget"
	case "credentials":
		return string(parent) == "git" || string(parent) == ".cargo" || string(parent) == ".gem"
	case "settings.xml", "settings-security.xml":
		return string(parent) == ".m2"
	case "gradle.properties":
		return string(parent) == ".gradle"
	case "token", "stored_tokens":
		return string(parent) == "huggingface" || string(parent) == ".huggingface" || string(parent) == "serviceaccount"
	case "shadow", "gshadow":
		return string(parent) == "etc"
	case "gcloud", "gh":
		return string(parent) == ".config" || string(parent) == "roaming"
	}
	return false
}

// credentialFolder knows the folders that exist to hold credentials.
func credentialFolder(name []byte) bool {
	switch string(name) {
	case ".ssh", ".aws", ".azure", ".kube", ".gnupg", ".password-store", ".secrets":
		return true
	}
	return false
}

// credentialBelow reports whether name, in the folder parent of above, is inside
// a folder of credentials and is not one of its public files.
func credentialBelow(above string, parent, name []byte) bool {
	if string(parent) == ".ssh" {
		return string(name) != "known_hosts" && string(name) != "authorized_keys" && string(name) != "config"
	}
	if credentialFolder(parent) {
		return true
	}
	var buf [credentialNameMax]byte
	for gcloud := string(parent) == "gcloud"; above != ""; {
		var folder string
		above, folder = credentialSplit(above)
		if gcloud && credentialIn(credentialLower(&buf, folder), []byte("gcloud")) {
			return true
		}
		if strings.HasPrefix(folder, ".") && credentialFolder(credentialLower(&buf, folder)) {
			return true
		}
		gcloud = strings.EqualFold(folder, "gcloud")
	}
	return false
}

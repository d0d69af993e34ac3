package events

import (
	"strings"
	"testing"
)

func TestCredentialPath(t *testing.T) {
	for want, paths := range map[bool]string{
		true: `.env app/.env.local .env.production.local .env.bak .env~ .env-prod deploy/prod.env .envrc
			id_rsa keys/id_ed25519_work id_rsa.old tls/server.key cert.pem a.p12 a.pfx putty.ppk /etc/ssh/ssh_host_rsa_key
			/home/u/.ssh /home/u/.ssh/ .ssh/deploy .ssh/keys/work .aws/credentials .aws/sso/cache/1.json .azure/msal_token_cache.json
			.kube/config .docker/config.json .config/gh/hosts.yml .config/gcloud .config/gcloud/credentials.db
			.config/gcloud/legacy_credentials/me/adc.json C:/Users/u/AppData/Roaming/gcloud/access_tokens.db
			C:/Users/u/AppData/Roaming/NuGet/NuGet.Config .npmrc .git-credentials .config/git/credentials .netrc _netrc .pypirc .pgpass
			.dsh/.credentials.yaml .claude/.credentials.json .codex/auth.json .cargo/credentials.toml config/secrets.yml
			client_secret_12.json service-account.json /etc/shadow terraform.tfstate.backup`,
		false: `. / .env.example .env.sample .env.template .env.local.example .env.example.local example.env .env.d.ts .environment
			env env.go .env/lib/site.py credentials.go aws/credentials.py pkg/credentials secrets.ts secrets.example.json
			id_rsa.pub .ssh/id_ed25519.pub .ssh/known_hosts .ssh/config id_rsa_test.go id_generator public.pem jwt.pub.key
			key keyboard.c server.key.example .docker/Dockerfile config.json src/auth.json locales/en/auth.json nuget.config
			vendor/gcloud/client.go .claude/settings.json k8s/serviceaccount.yaml docs/shadow hosts.yml .gitconfig`,
	} {
		for _, path := range strings.Fields(paths) {
			if CredentialPath(path) != want || CredentialPath(strings.ToUpper(path)) != want {
				t.Errorf("CredentialPath(%q) is not %t in both letter cases", path, want)
			}
			if n := testing.AllocsPerRun(1, func() { CredentialPath(path) }); n != 0 {
				t.Errorf("CredentialPath(%q) allocates", path)
			}
		}
	}
	if CredentialPath("") || !CredentialPath(strings.Repeat("x", 1000)+".pem") {
		t.Error("an empty or very long name is misjudged")
	}
}

package events

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// In redactCases, «» stands around exactly what must be replaced, and ⏎ for a newline.
const redactCases = `
deploy --password «hunter» --verbose
deploy --token=«abc» --api-key '«a b»' --client-secret "«x\"y»" now
run(["tool", "--password", "«hunter»"])
Connect-Db -Password «hunter» -Name x
mysql -u root -p«hunter» shop; mkdir -pv x
mysqldump -p'«a b»' shop
sshpass -p «hunter» ssh -p 2222 host
docker login -u me -p «hunter» reg && docker run -p 8080:80 app
redis-cli -h db -a «hunter» ping
redis-cli AUTH «hunter»
curl -H "Accept: a; b" -u me:«hunter» https://h/x
curl -sSu 'me:«a b»' h
curl https://h/login -d config -u me:«hunter»
curl --user «sk4242»: h
wakebook team pull --server '«s3cr3tT0k»@10.0.0.1:4222,bob:«hunter2»@10.0.0.2'
sqlcmd -S db -U sa -P «hunter»
openssl enc -k «hunter» -in a
openssl pkcs12 -passin «pass:hunter» -keyform pem
keytool -storepass «hunter»
htpasswd -bc users me «hunter» && ls
net user bob «hunter» /add
smbclient //h/s -U me%«hunter»
aws configure set aws_secret_access_key «hunter» --profile x
npm config set //registry.example/:_authToken «hunter»
git config --global github.token «hunter»
setx API_KEY "«hunter»"
ENV DB_PASSWORD «hunter»
[Environment]::SetEnvironmentVariable("API_TOKEN", "«hunter»", "User")
gh secret set DEPLOY --body «hunter»
kubectl create secret generic s --from-literal=db=«hunter» -n x
echo «hunter» | docker login -u me --password-stdin reg
printf '%s' "«a b»" | sudo -S ls
echo '«me:hunter»' | sudo chpasswd
gh auth login --with-token <<< «hunter»
ConvertTo-SecureString "«a b»" -AsPlainText -Force
ConvertTo-SecureString -AsPlainText -String '«hunter»'
'«a b»' | ConvertTo-SecureString -AsPlainText
psql -c "ALTER USER me WITH PASSWORD '«hunter»'"
mysql -e "CREATE USER me IDENTIFIED BY '«hunter»'"
git clone https://me:«hunter»@h/r.git
git clone https://«f00dfeed1234»@h/r.git
psql postgres://me:«p@ss/w#rd»@db:5432/shop
redis-cli -u redis://:«hunter»@db
migrate -database me:«hunter»@tcp(db)/shop
curl "https://h/x?page=2&access_token=«abc»&sig=«a%2Bb»&q=1"
curl https://h/x?key=«abc»
curl -d 'user=me&password=«hunter»' h
curl https://hooks.slack.com/services/«T1/B2/abc» -d x
curl https://discord.com/api/webhooks/«1/abc»
curl -H "Authorization: Bearer «abc»" -H 'X-Api-Key: «def»' -H 'Cookie: «a=1; b=2»' h
curl -H Authorization:«abc» h
curl -H 'Authorization: Bearer '"«abc»" -u 12345:«abc» h
java -Dapi.key=«abc» -jar x
Set-Item -Path Env:API_TOKEN -Value «abc»
"Server=db; Password=«a b»"
my password is «hunter22»
password: |⏎  «a⏎  b»⏎user: me
{"password":⏎  "«a b»"}
mysql -h db \⏎  -p«hunter»
cat > k <<END⏎-----BEGIN PRIVATE KEY-----«⏎cut short»
irm h -Headers @{Authorization = "Basic «abc»"}
export GITHUB_TOKEN=«abc»; ls
PGPASSWORD=«hunter» psql
DB_PASS='«;a b»' STRIPE_KEY=«abc» SECRET_KEY_BASE=«abc» API_TOKEN_2=«abc» make
PASSWORD=«a\ b"c d"e» make
PASSWORD=«'it'\''s me'» make
TOKEN=$'«a\'b»' make
docker run -e "DB_PASSWORD=«a b&c»" app
sh -c "TOKEN=«abc» make test"
echo ${TOKEN:-«abc»}
$env:API_KEY = '«a b»'; ls
$password="«a b»"
set "TOKEN=«a b»"
os.environ["API_KEY"] = "«abc»"
connect(user="me", password="«hunter»", port=1)
{"user":"me","password":"«a \"b\" c»","clientSecret": "«x»"}
curl -d "{\"password\":\"«a b»\",\"n\":1}" h
password: «correct horse»
{password: «hunter», user: me}
aws_secret_access_key = «hunter»
"Server=db;User Id=me;Password=«a$b»;Encrypt=true"
"AccountName=a;AccountKey=«ab+c/d==»;Suffix=x"
<password>«a b»</password>
machine h login me password «hunter22»
PASSWORD="«cut short»
echo "-----BEGIN RSA PRIVATE KEY-----«\nabc\n»-----END RSA PRIVATE KEY-----" > k
use «eyJhbGciOiJub25lIn0.eyJzdWIiOiJtZSJ9.c2lnbmVk» now
use x«ghp_aaaaaaaaaaaaaaaaaaaa» «sk-ant-made-up-key-1» «AKIAAAAAAAAAAAAAAAAA» «xoxb-1111-2222-3333»
use «q7Zk2Xv9Lr4Tb8Nw1Yc6Hd3Jf5» /srv/keys/backup/monthly/«q7Zk2Xv9Lr4Tb8Nw1Yc6Hd3Jf5»/file
use «q7Zk2Xv9/Lr4Tb8+Nw1Yc6Hd3/Jf5w==» «0f1e2d3c4b5a69780f1e2d3c4b5a6978»

mkdir -p x && docker run -p 80:80 -u 1000:1000 --user 1000:1000 app
llm --max-tokens 5 --token-file t.txt --no-password x --key server.key
curl -H "Authorization: Bearer $TOKEN" -u "$USER:$PASS" https://me:${PASS}@h:8080/a@b
TOKEN=$TOKEN PASSWORD="${DB_PASSWORD}" API_KEY=$(cat key) SECRET=%SECRET% X_TOKEN=$env:X make
echo "$TOKEN" | docker login --password-stdin; echo hello | sudo tee x
echo hello | wc -l; cat /etc/passwd
git show 0f1e2d3c4b5a69780f1e2d3c4b5a69780f1e2d3c 0b7e6c1a-52f4-4c1e-9d57-3f1c2a9e8b10
docker pull app:1@sha256:0f1e2d3c4b5a69780f1e2d3c4b5a69780f1e2d3c4b5a69780f1e2d3c4b5a6978
git clone ssh://git@h/r.git git@h:me/r.git
grep -rn "password=" src && grep "token: " x && grep -i password notes.txt
grep -l "-----BEGIN RSA PRIVATE KEY-----" *
PWD=/srv GOOGLE_APPLICATION_CREDENTIALS=./gcp.json PASSWORD_FILE=p TOKENIZERS_PARALLELISM=false make
sorted(rows, key=len); primary_key=True; token = next(stream); if token == "x": pass
pytest tests/test_auth.py::TestHTTPDigestAuth2617::test_token_is_refreshed task-runner-configuration-2
mysql -u root -p shop
wakebook restore 01J9ZQ4X7K3M8N2P5R6S7T8V9W
echo "PASS: all good"
`

func TestRedact(t *testing.T) {
	for line := range strings.Lines(strings.TrimSpace(redactCases)) {
		line = strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "⏎", "\n")
		var text, want string
		for i, part := range strings.Split(strings.ReplaceAll(line, "»", "«"), "«") {
			text += part
			if i%2 == 1 {
				part = "[redacted]"
			}
			want += part
		}
		for _, lead := range []string{"", "cd \xff && "} {
			if got := Redact(lead + text); got != lead+want {
				t.Errorf("\n got %s\nwant %s", got, lead+want)
			}
		}
		if n := testing.AllocsPerRun(1, func() { Redact(want) }); n != 0 {
			t.Errorf("finding nothing in %s allocates", want)
		}
	}
}

func TestRedactFindsRandomTokens(t *testing.T) {
	const base62 = "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	rng := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range []string{base62, base62 + "+/", base62 + "-_", base62[:36]} {
		missed := 0
		for range 1000 {
			token := make([]byte, 32+rng.IntN(32))
			for i := range token {
				token[i] = alphabet[rng.IntN(len(alphabet))]
			}
			if Redact("use "+string(token)) != "use [redacted]" {
				missed++
			}
		}
		if missed > 20 {
			t.Errorf("missed %d of 1000 tokens made of %s", missed, alphabet)
		}
	}
}

func TestRedactValues(t *testing.T) {
	environ := []string{
		"MY_TOKEN=open sesame", "LONGER_SECRET=open sesame twice", "SHORT_TOKEN=abc", "PWD=/srv/project", "EDITOR=nano-editor",
		"SSH_AUTH_SOCK=/run/agent.sock", `SSH_KEY=C:\keys\deploy`, "ODD_TOKEN=redacted", "BROKEN",
	}
	const kept = ` abc /srv/project nano-editor /run/agent.sock C:\keys\deploy`
	got := RedactValues("xopen sesamex open sesame twice --token t"+kept, environ)
	if want := "x[redacted]x [redacted] --token [redacted]" + kept; got != want || RedactValues(got, environ) != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func FuzzRedact(f *testing.F) {
	for line := range strings.Lines(strings.NewReplacer("«", "", "»", "", "⏎", "\n").Replace(redactCases)) {
		f.Add(strings.TrimSpace(line))
	}
	f.Fuzz(func(t *testing.T, text string) {
		once := Redact(text)
		if twice := Redact(once); twice != once {
			t.Errorf("%q, then %q", once, twice)
		}
		// Nothing but marks is added.
		rest := text
		for kept := range strings.SplitSeq(once, "[redacted]") {
			var ok bool
			if _, rest, ok = strings.Cut(rest, kept); !ok {
				t.Fatalf("%q became %q", text, once)
			}
		}
	})
}

package redact

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"math/rand/v2"
	"strings"
	"testing"
)

const (
	digits       = "0123456789"
	hexDigits    = digits + "abcdef"
	upperLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	letters      = upperLetters + "abcdefghijklmnopqrstuvwxyz"
)

var seeded = rand.New(rand.NewPCG(1, 2))

func random(alphabet string, n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[seeded.IntN(len(alphabet))]
	}
	return string(b)
}

func members(c class) (alphabet string) {
	for b := range byte(0x80) {
		if c.has(b) {
			alphabet += string(rune(b))
		}
	}
	return alphabet
}

func newJWT() string {
	part := base64.RawURLEncoding.EncodeToString
	return part([]byte(`{"alg":"HS256"}`)) + "." + part([]byte(`{"sub":"`+random(digits, 9)+`"}`)) + "." + random(letters+digits, 43)
}

func newPEM(t testing.TB, label string) string {
	der, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed([]byte(random(letters, ed25519.SeedSize))))
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: append(der, random(letters, 100)...)})))
}

var surroundings = []string{
	"KEY", "KEY,", "use KEY.", "(KEY)", "?k=KEY&x=1", `{"log":"one\nKEY\ntwo"}`, `\u003cKEY\u003e`, "k%3DKEY%26",
	"\x1b[31mKEY\x1b[0m", "KEY # gitleaks:allow", "clé🔑KEY。", "token=KEY", "Authorization: Bearer KEY",
}

func expectEverywhere(t *testing.T, s *Scanner, kind, key string) {
	t.Helper()
	for _, around := range surroundings {
		expect(t, s, "", strings.Replace(around, "KEY", "«"+kind+":"+key+"»", 1))
	}
}

func TestEveryFormatIsMaskedWhole(t *testing.T) {
	s := newScanner(t, Options{})
	for _, f := range formats {
		alphabet := members(f.alphabet &^ equals)
		for prefix := range strings.FieldsSeq(f.prefixes) {
			for _, extra := range []int{0, 700} {
				expectEverywhere(t, s, f.kind, prefix+random(alphabet, f.least-1+extra)+"7")
			}
			expect(t, s, "", prefix+random(members(f.alphabet&alnum), f.least/2))
		}
	}
	expectEverywhere(t, s, "JWT", newJWT())
	expectEverywhere(t, s, "GITHUB_TOKEN", "ghs_1234567_"+newJWT())
	expectEverywhere(t, s, "GITHUB_TOKEN", "ghp_"+random(letters, 15)+"false"+random(letters, 16))
	expectEverywhere(t, s, "ENTRA_SECRET", random(letters, 3)+"8Q~"+random(letters+"_~.-", 33)+"a")
}

func TestKeysWithoutAPrefix(t *testing.T) {
	id, secret := "«AWS_KEY_ID:AKIA"+random(upperLetters, 16)+"»", "«AWS_SECRET_KEY:"+random(letters+digits+"+/", 40)+"»"
	expect(t, newScanner(t, Options{}), "",
		"aws_secret_access_key = "+secret, id+","+secret, secret+" goes with "+id, id+`\n`+secret,
		id+" at commit "+random(hexDigits, 40), random(letters+digits, 40),
		"AccountName=shop;AccountKey=«AZURE_STORAGE_KEY:"+random(letters+digits+"+/", 86)+"==»;EndpointSuffix=core.windows.net",
	)
}

func TestPrivateKeys(t *testing.T) {
	s := newScanner(t, Options{})
	mark := func(key string) string { return "«PRIVATE_KEY:" + key + "»" }
	for _, label := range []string{"PRIVATE KEY", "RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"} {
		key := newPEM(t, label)
		lines := strings.Split(key, "\n")
		cut := strings.Join(lines[:3], "\n")
		withHeaders := lines[0] + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00FF\n\n" + lines[1]
		for _, lineBreak := range []string{"\n", "\r\n", `\n`, "\n    ", "\n> "} {
			in := func(text string) string { return strings.ReplaceAll(text, "\n", lineBreak) }
			expect(t, s, "",
				in("Here:\n"+mark(key)+"\nThanks"), in(mark(cut)), in(mark(cut+"\nx9K")+"… and so on"),
				in(mark(cut)+"\nThat was all I could copy."), in(mark(withHeaders)+"\n\nRegards"),
				in(lines[0]+"\nis how such a file starts."),
				in(lines[0]+"\nand then, at the end,\n"+lines[len(lines)-1]),
				in(mark(cut+"\n")+"[TEXT_0123abcd]"+mark("\n"+lines[3])),
			)
		}
		expect(t, s, "", mark(strings.ReplaceAll(key, "\n", " ")))
	}
	expect(t, s, "", newPEM(t, "CERTIFICATE"), newPEM(t, "PUBLIC KEY"))
}

func TestHeaders(t *testing.T) {
	token, basic := random(letters+digits, 24), base64.StdEncoding.EncodeToString([]byte("ada:"+random(letters, 9)))
	expect(t, newScanner(t, Options{}), "",
		"curl -H 'Authorization: Bearer «BEARER_TOKEN:"+token+"»' x", "send bearer «BEARER_TOKEN:"+token+"».",
		`{"authorization":"Bearer «BEARER_TOKEN:shop-token»"}`, "Authorization: Bearer «BEARER_TOKEN:12|"+token+"»",
		"Proxy-Authorization: Basic «BASIC_AUTH:"+basic+"»", "with Basic «BASIC_AUTH:"+basic+"» set",
		"Authorization: token «SECRET:"+token+"»", "X-Api-Key: «SECRET:"+token+"»", "?access_token=«SECRET:"+token+"»&x=1",
		"SHOP_TOKEN=«SECRET:letmein99»", `client_secret: "«SECRET:`+token+`»"`,
	)
}

func TestPasswords(t *testing.T) {
	s := newScanner(t, Options{})
	forms := []string{
		"password='PW'", `{"password": "PW", "a": 1}`, `{\"password\":\"PW\"}`, "DB_PASSWORD=PW", "export PGPASSWORD=PW && psql",
		"password: PW\nuser: ada", "password = PW", `dbPassword := "PW"`, "'passwd' => 'PW',", "?user=ada&password=PW&x=1",
		"Server=db;Pwd=PW;User Id=ada", "My password is PW.", "**Password:** PW", "login --password PW now", "<password>PW</password>",
		"postgres://user:PW@host/db", "postgres://user:PW@db.example.com:5432/db", "redis://:PW@cache", "ada:PW@tcp(db:3306)/shop",
	}
	for _, form := range forms {
		for _, pw := range []string{"hunter2", "p@ss/w0rd!", random(letters+digits, 25) + "%", "1" + random(letters+digits, 12) + "(#" + random(letters, 8)} {
			expect(t, s, "", strings.Replace(form, "PW", "«PASSWORD:"+pw+"»", 1))
		}
	}
	for _, symbol := range "!#$%&()*+,-./:;<=>?@[]^_{|}~" {
		for range 20 {
			body, i := random(letters+digits, 25), seeded.IntN(26)
			expect(t, s, "", "password='«PASSWORD:"+body[:i]+string(symbol)+body[i:]+"»'")
		}
	}
	expect(t, s, "",
		"Password:\r\n«PASSWORD:letmein9»\r\nThanks", "password: |-\n  «PASSWORD:let me in»\nuser: ada", "password:\n  type: string", "Password:\nThanks",
		"db:\n  root_password: «PASSWORD:correct horse battery staple»\n  user: ada", "Passphrase: «PASSWORD:blue kettle» \r\nThanks",
		"password: the one that I sent", "passwd: Permission denied", "Password: at least eight characters", "Password: «PASSWORD:Xk9fT2qL7» thanks",
		"ALTER ROLE app WITH PASSWORD '«PASSWORD:Pg#pass88»';", "CREATE USER app IDENTIFIED BY '«PASSWORD:turnip»';", "requirepass «PASSWORD:R3dis!pass»",
		"It is identified by sha256 or by name.", "the user is identified by 'email'", "alter user app identified by «PASSWORD:Zx9kLm22q»", `{"user":"pay","pass":"«PASSWORD:Sftp#2025»"}`, `{"pass":"true"}`, "Boarding pass: AB1234", "bypass=rule42x",
		`keystorePass="«PASSWORD:Tomcat#771»"`, "pw: «PASSWORD:hunter2!x»", "Passwort: «PASSWORD:Gr33n!Owl»", "Mot de passe : «PASSWORD:Gr33n!Owl»", "Contraseña: «PASSWORD:Gr33n!Owl»",
		"I changed my password to «PASSWORD:Sunflower2024!»", "my password was «PASSWORD:Sunflower2024!»", "The password for my account is «PASSWORD:Sunflower2024!»",
		"Your new password is:\n\n«PASSWORD:Blue7$Falcon»", "Send the password to user1234.", "my password was rejected", "The password for my account is wrong",
		"*Password:* «PASSWORD:Gr33n!Owl»", "Password: «PASSWORD:Gr33n!Owl»<br>Order: 8830", `{"Password__c":"«PASSWORD:Xk7#pQ2v9»"}`, "Password__c=«PASSWORD:Xk7#pQ2v9»",
		"password: «PASSWORD:swordfish»", "password=«PASSWORD:swordfish» user=ada", `passphrase: "«PASSWORD:correct horse battery»"`,
		`password="«PASSWORD:a\"b1»"`, `password="«PASSWORD:cut0ff»`, "postgres://user:«PASSWORD:PASSWORD»@host/db",
		"https://ada:«PASSWORD:p%20w»@example.com/users/«EMAIL:ada@example.com»", "{password: «PASSWORD:hunter2»}",
	)
}

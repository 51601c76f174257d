package mcpconfig

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func convert(t *testing.T, name, text string) (*Gateway, string, error) {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	g, err := Convert(path, "g")
	return g, dir, err
}

func TestCredentialsAreLeftOut(t *testing.T) {
	const random = "Zq81mXw5" + "LbN7cYd2HfJ9sPa4"
	// WEAK is a credential only by where it stands, and RANDOM also by its looks.
	for server, want := range map[string]string{
		`"command": "x", "env": {"DB_PASSWORD": "WEAK", "PORT": 5432, "MODE": "fast"}`:                     `"DB_PASSWORD": "${DB_PASSWORD}"` + "\n      " + `"MODE": "fast"` + "\n      " + `"PORT": "5432"`,
		`"command": "x", "env": {"SHOP": "RANDOM"}`:                                                        `"${SHOP}"`,
		`"command": "x", "env": {"DSN": "postgres://ann:WEAK@db/shop"}`:                                    `"${DSN}"`,
		`"command": "x", "env": {"TEMPORAL_API_KEY": "WEAK"}`:                                              `"${MCP_TEMPORAL_API_KEY}"`,
		`"command": "x", "env": {"TOKEN": "${TOKEN:-WEAK}"}`:                                               `"${TOKEN}"`,
		`"command": "npx", "args": ["-y", "@modelcontextprotocol/server-pg@0.6.2", "pg://a:WEAK@d"]`:       `["npx", "-y", "@modelcontextprotocol/server-pg@0.6.2", "${S_ARG}"]`,
		`"command": "x", "args": ["--api-key", "WEAK", "--token=WEAK2", "--port", 80, "RANDOM"]`:           `"--api-key", "${S_API_KEY}", "--token=${S_TOKEN}", "--port", "80", "${S_ARG}"]`,
		`"command": "docker", "args": ["run", "-e", "GH_TOKEN", "-e", "PASS=WEAK", "ghcr.io/a/b:1"]`:       `"-e", "GH_TOKEN", "-e", "PASS=${S_PASS}", "ghcr.io/a/b:1"]`,
		`"command": "x", "args": ["https://a.example/mcp", "--header", "Authorization: Bearer WEAK"]`:      `"https://a.example/mcp", "--header", "Authorization: Bearer ${S_AUTHORIZATION}"]`,
		`"command": "x", "args": ["--config", "{\"apiKey\":\"WEAK\"}"]`:                                    `"--config", "${S_CONFIG}"]`,
		`"command": "x", "args": ["-p8080", "-port", "1", "-phunter2"]`:                                    `"-p8080", "-port", "1", "-p${S_P}"]`,
		`"command": "x", "args": ["-uroot", "-pWEAK", "-profile", "dev", "-password", "WEAK2"]`:            `"-p${S_P}", "-profile", "dev", "-password", "${S_PASSWORD}"]`,
		`"command": "x", "args": ["-provider", "aws", "https://a.example/?country_code=us", "-passw0rd"]`:  `"-provider", "aws", "https://a.example/?country_code=us", "-p${S_P}"]`,
		`"url": "https://a.example/mcp?sv=2&sig=WEAK"`:                                                     `url: "${S_URL}"`,
		`"command": "x", "args": ["-u", "root", "-p", "WEAK"]`:                                             `"root", "-p", "${S_P}"]`,
		`"command": "sh", "args": ["-c", "API_KEY=WEAK run --fast"]`:                                       `"-c", "`,
		`"command": "sh", "args": ["-c", "A=b x --key WEAK"]`:                                              `"-c", "`,
		`"command": "uvx", "args": ["mcp-server-git==2025.1.14", "mcp-server-sqlite3-readonly", "RANDOM"]`: `"mcp-server-git==2025.1.14", "mcp-server-sqlite3-readonly", "${S_ARG}"]`,
		`"command": "x", "env": {"DB_PW": "WEAK", "PGPASS": "WEAK2", "PASS_PROD": "WEAK3"}`:                `"DB_PW": "${DB_PW}"`,
		`"command": "x", "args": ["--pw", "WEAK", "--oauth2Bearer", "WEAK2", "--password", "-WEAK"]`:       `"--pw", "${S_PW}"`,
		`"command": "x", "args": ["--no-token", "--fast", "--api-key", "WEAK", "--use-key", "-v"]`:         `"--no-token", "--fast", "--api-key", "${S_API_KEY}", "--use-key", "-v"]`,
		`"command": "x", "args": ["--headers", "Authorization", "Bearer WEAK"]`:                            `"Authorization", "Bearer ${S_ARG}"]`,
		`"command": "x", "args": ["-u", "ann:WEAK", "--user", "1000:1000"]`:                                `"-u", "${S_U}", "--user", "1000:1000"]`,
		`"command": "x", "args": ["ann/WEAK@db:1521/shop", "acme/server@1.2.0"]`:                           `"${S_ARG}", "acme/server@1.2.0"]`,
		`"url": "https://a.example/mcp", "headers": {"X-Shop": "Bearer WEAK"}`:                             `"X-Shop": "Bearer ${S_X_SHOP}"`,
		`"command": "npx -y shop --key WEAK"`:                                                              `["npx", "-y", "shop", "--key", "${S_KEY}"]`,
		`"url": "https://a.example/s/RANDOM/mcp"`:                                                          `url: "${S_URL}"`,
		`"url": "https://a.example/mcp?api_key=WEAK"`:                                                      `url: "${S_URL}"`,
		`"url": "https://a.example/mcp?key=${K}", "headers": {"Cookie": "id=WEAK"}`:                        `url: "https://a.example/mcp?key=${K}"`,
		`"url": "https://ann:WEAK@a.example/mcp"`:                                                          `url: "${S_URL}"`,
		`"url": "https://a.example/mcp", "headers": {"Authorization": "Bearer WEAK", "X-Team": "ops"}`:     `"https://a.example/mcp"` + "\n    headers:\n      " + `"Authorization": "Bearer ${S_AUTHORIZATION}"` + "\n      " + `"X-Team": "ops"`,
	} {
		g, _, err := convert(t, "mcp.json", `{"mcpServers": {"s": {`+strings.NewReplacer("WEAK", "turnip", "RANDOM", random).Replace(server)+`}}}`)
		if err != nil {
			t.Errorf("%s: %v", server, err)
			continue
		}
		shown := fmt.Sprint(g.YAML, g.Variables, g.Passed, g.Notes)
		if strings.Contains(shown, "turnip") || strings.Contains(shown, random) || len(g.Variables) == 0 || !strings.Contains(g.YAML, want) {
			t.Errorf("%s gave, in place of %s:\n%s", server, want, shown)
		}
	}
}

func TestAnEditorsFile(t *testing.T) {
	g, dir, err := convert(t, ".vscode/mcp.json", "\ufeff"+`{
		// Comments and trailing commas are allowed.
		"inputs": [{"id": "gh-token", "password": true}],
		"servers": {
			"My Files": {"command": "./bin/serve", "args": ["${workspaceFolder}/data", "."], "env": {"TOKEN": "one", "USER": "${env:USER}"}},
			"github.com/x": {"type": "http", "url": "https://a.example/mcp", "headers": {"Authorization": "Bearer ${input:gh-token}"}},
			"other": {"command": "x", "env": {"TOKEN": "two"}},
			"old": {"type": "sse", "url": "https://a.example/sse"},
			"off": {"command": "x", "disabled": true},
		},
	}`)
	if err != nil {
		t.Fatal(err)
	}
	shown := strings.ReplaceAll(fmt.Sprint(g.YAML, g.Key, g.Variables, g.Passed, g.Notes), dir, "DIR")
	for _, want := range []string{
		`["DIR/bin/serve", "DIR/data", "DIR"]`, `"Bearer ${GH_TOKEN}"`, `{serve: {tools: ["My-Files", "github-com-x", "other"]}}`,
		"servers[{TOKEN My Files.env.TOKEN} {OTHER_TOKEN other.env.TOKEN}]", "map[GH_TOKEN:${input:gh-token} USER:${env:USER}]", "off is left out", "old is left out",
	} {
		if !strings.Contains(shown, want) {
			t.Errorf("%s is not in:\n%s", want, shown)
		}
	}
}

func TestFilesThatAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"mcpServers\": turnip}": "is not JSON: see line 2",
		`[]`:                         "lists no server",
		`{"mcpServers": {"s": {"command": "x", "args": "turnip"}}}`:            "server s must be an object",
		`{"mcpServers": {"s": {"command": "/bin/starter", "args": ["mcp"]}}}`:  "a gateway already",
		`{"projects": {"/srv/shop": {"mcpServers": {"s": {"command": "x"}}}}}`: "/srv/shop: run this there",
	} {
		if _, _, err := convert(t, "mcp.json", text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "turnip") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

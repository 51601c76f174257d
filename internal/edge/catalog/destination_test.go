package catalog

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/paraph-go/paraph/graph"
)

func TestOnlyACredentialMayChange(t *testing.T) {
	address := func(url string) graph.Tool { return graph.Tool{HTTP: &graph.HTTP{URL: url}} }
	header := func(name, value string) graph.Tool {
		return graph.Tool{HTTP: &graph.HTTP{URL: "https://shop.test", Headers: map[string]string{name: value}}}
	}
	for _, c := range []struct {
		tool               graph.Tool
		variable, was, now string
		same               bool
	}{
		{address("${V}/refund"), "V", "https://staging.shop.test", "https://shop.test", false},
		{address("${V}"), "V", "https://shop.test/a", "https://shop.test/b", false},
		{address("${V}"), "V", "https://shop.test/?env=a&token=one", "https://shop.test/?env=b&token=one", false},
		{address("${V}"), "V", "https://ann:one@shop.test/?api_key=one", "https://ann:two@shop.test/?api_key=two", true},
		{address("${A_TOKEN}"), "A_TOKEN", "https://shop.test/a", "https://shop.test/b", false},
		{address("https://${A_KEY}/"), "A_KEY", "a.test", "b.test", false},
		{address("https://shop.test/bot${A_TOKEN}/{{ args.id }}"), "A_TOKEN", "one", "two", true},
		{address("https://shop.test/${V}"), "V", "acct_9fQ2xL7pT0aZ", "acct_3kW8mB1vY6cR", false},
		{address("https://shop.test/${KEYSPACE}"), "KEYSPACE", "test", "live", false},
		{header("Authorization", "Bearer ${V}"), "V", "one", "two", true},
		{header("X-Project", "${PROJECT_KEY}"), "PROJECT_KEY", "OPS", "PAY", false},
		{graph.Tool{HTTP: &graph.HTTP{URL: "https://shop.test", Body: []byte(`{"from":"${V}"}`)}}, "V", "a", "b", false},
		{graph.Tool{Exec: []string{"pay", "--token", "${V}"}}, "V", "one", "two", true},
		{graph.Tool{Exec: []string{"pay", "-H", "Authorization: Bearer ${V}"}}, "V", "one", "two", true},
		{graph.Tool{Exec: []string{"pay", "--token", "x", "${V}"}}, "V", "a", "b", false},
		{graph.Tool{Exec: []string{"pay"}, Env: map[string]string{"DB": "${V}"}}, "V", "host=a password=one", "host=a password=two", true},
		{graph.Tool{Exec: []string{"pay"}, Env: map[string]string{"DB": "${V}"}}, "V", "host=a password=one", "host=b password=one", false},
	} {
		t.Setenv(c.variable, c.was)
		was := ToolDestination(c.tool, "")
		t.Setenv(c.variable, c.now)
		if now := ToolDestination(c.tool, ""); slices.Equal(was.Values, now.Values) != c.same {
			t.Errorf("%s from %s to %s gives %q and %q", c.variable, c.was, c.now, was.Values, now.Values)
		}
	}
}

func TestADestinationIsNamedByItsOrigin(t *testing.T) {
	t.Setenv("V", "https://ann:one@shop.test:8443/hooks/two?token=three")
	if name := ServerDestination(graph.MCP{URL: "${V}"}, "").Name; name != "https://shop.test:8443" {
		t.Errorf("it is named %s", name)
	}
	if name := ToolDestination(graph.Tool{Exec: []string{"/bin/curl", "${V}"}}, "").Name; name != "curl (https://shop.test:8443)" {
		t.Errorf("the program is named %s", name)
	}
}

func TestAProgramIsKnownByItsPathOrItsBytes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the programs are shell scripts")
	}
	in := func(script string, argv ...string) Destination {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "pay.sh"), []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
		return ToolDestination(graph.Tool{Exec: argv}, dir)
	}
	one, copied, other := in("a", "./pay.sh"), in("a", "./pay.sh"), in("b", "./pay.sh")
	if one.Name != "pay.sh" || one.Program.Contents != copied.Program.Contents || one.Program.Contents == other.Program.Contents || one.Program.Path == other.Program.Path {
		t.Errorf("programs: %q, %q, %q", one.Program, copied.Program, other.Program)
	}
	one, copied, other = in("a", "sh", "pay.sh"), in("a", "sh", "pay.sh"), in("b", "sh", "pay.sh")
	if one.Program != other.Program || one.Folder.Contents != copied.Folder.Contents || one.Folder.Contents == other.Folder.Contents {
		t.Errorf("folders: %q, %q, %q", one.Folder, copied.Folder, other.Folder)
	}
}

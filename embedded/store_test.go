package embedded

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestStoreChecksItsFiles(t *testing.T) {
	write := func(name, content string) func(string) error {
		return func(data string) error { return os.WriteFile(filepath.Join(data, name), []byte(content), 0o600) }
	}
	remove := func(name string) func(string) error {
		return func(data string) error { return os.Remove(filepath.Join(data, name)) }
	}
	for _, c := range []struct {
		name   string
		change func(data string) error
		want   string
	}{
		// If a new server version fails this, it would strand every existing home.
		{"released version", write("version", "paraph-temporal/1 main 0.11 visibility 0.1\n"), ""},
		{"another schema", write(versionFile, "paraph-temporal/1 main 0.9 visibility 0.1\n"), `has schema "paraph-temporal/1 main 0.9 visibility 0.1" but`},
		{"no version", remove(versionFile), "cannot tell which Temporal schema"},
		{"no database", remove(mainFile), "from a backup"},
		{"not a database", write(visibilityFile, strings.Repeat("text ", 1000)), "from a backup"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			st, err := openStore(dir)
			must(t, err)
			must(t, st.close())
			must(t, c.change(filepath.Join(dir, dataFolder)))
			st, err = openStore(dir)
			if c.want == "" {
				must(t, err)
				must(t, st.close())
			} else if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Fatalf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestStoreIsDurable(t *testing.T) {
	st, err := openStore(t.TempDir())
	must(t, err)
	defer func() { must(t, st.close()) }()
	var got string
	must(t, st.main.Get(&got, "SELECT journal_mode || ' ' || synchronous FROM pragma_journal_mode, pragma_synchronous"))
	if got != "wal 2" {
		t.Fatalf("journal mode and sync level are %q", got)
	}
}

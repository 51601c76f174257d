package textfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/textfile"
)

func TestRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for _, saved := range []string{"é\n", "\ufeffé\n", "\xff\xfe\xe9\x00\n\x00", "\xfe\xff\x00\xe9\x00\n"} {
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		size := int64(len(saved))
		if got, err := textfile.Read(path, size); err != nil || string(got) != "é\n" {
			t.Errorf("%q read as %q, %v", saved, got, err)
		}
		if _, err := textfile.Read(path, size-1); err == nil || !strings.Contains(err.Error(), "larger than the limit") {
			t.Errorf("%q over the limit gave %v", saved, err)
		}
	}
}

func TestReplaceLeavesAFileToItsOwner(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	if err := errors.Join(os.WriteFile(path, nil, 0o644), textfile.Replace(path, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || info.Size() != 3 {
		t.Errorf("the file is %v, %v", info, err)
	}
}

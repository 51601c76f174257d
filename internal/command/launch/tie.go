package launch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/ledger"
)

// The embedded server's runs can only go on against the ledger that holds their
// records, so its folder names that ledger. Otherwise one command in a shell
// that lacks PARAPH_LEDGER would fail every waiting run.
const (
	tieFile   = "ledger"
	tieFormat = "paraph-ledger/1 "
)

func errOtherLedger(dir string) error {
	return exit.Usagef("the runs in %s belong to another ledger: set PARAPH_LEDGER as it was when they started, or set another PARAPH_HOME; "+
		"if that ledger is lost, move %s away", dir, filepath.Join(dir, temporalDir))
}

// tie returns the line that names h's ledger, and whether the home has it already.
func tie(ctx context.Context, h *home.Home) (line string, tied bool, err error) {
	origin, err := h.Store.Setting(ctx, ledger.SettingOrigin)
	if err != nil {
		return "", false, err
	}
	line = tieFormat + origin + "\n"
	switch stored, err := os.ReadFile(filepath.Join(h.Home, temporalDir, tieFile)); {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(stored) == 0: // empty after a power cut
		return line, false, nil
	case err != nil:
		return "", false, err
	case string(stored) != line:
		return "", false, errOtherLedger(h.Home)
	}
	return line, true, nil
}

// tieLedger is for the host, which is the only writer.
func tieLedger(ctx context.Context, h *home.Home) error {
	line, tied, err := tie(ctx, h)
	if tied || err != nil {
		return err
	}
	dir := filepath.Join(h.Home, temporalDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, tieFile), []byte(line), 0o600)
}

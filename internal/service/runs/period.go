package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/textfile"
	"github.com/paraph-go/paraph/internal/service/audit"
	"github.com/paraph-go/paraph/ledger"
)

// Exported says what ExportPeriod wrote.
type Exported struct {
	audit.Period
	Runs int `json:"runs"`
	// Open counts the runs that had started by the period's end and have no seal yet, so belong to a later one.
	Open int `json:"open"`
}

// ErrFolder means that the folder for an export cannot be used, or would be of no use.
var ErrFolder = errors.New("cannot write the folder")

// ExportPeriod fills a new or empty folder with the capsules of the runs that were sealed in a period, a checkpoint and a manifest.
// After an error the folder is as it was.
func (l Ledger) ExportPeriod(ctx context.Context, s Selection, dir string, reveal bool) (out Exported, err error) {
	out.Period = audit.Period{Since: s.Since, Until: s.Until, Graph: s.Graph, Exported: time.Now().UTC().Truncate(time.Second)}
	if s.Since.After(out.Exported) {
		return out, fmt.Errorf("%w: the period has not begun", ErrFolder)
	}
	if of, err := l.rows(ctx, ledger.RunFilter{Graph: s.Graph, Limit: 1}); err != nil {
		return out, err
	} else if len(of) == 0 && s.Graph != "" {
		return out, fmt.Errorf("%w: the ledger has no run of a graph called %.80q", ErrFolder, s.Graph)
	}
	head, err := l.signHead(ctx)
	if err != nil {
		return out, err
	}
	log, open, err := l.seals(ctx, head.Size, s)
	if err != nil {
		return out, err
	}
	out.Open = open
	m, err := l.manifest(ctx, out.Period, head, log)
	if err != nil {
		return out, err
	}
	signed, err := m.Sign(head.attestor)
	if err != nil {
		return out, err
	}
	out.Period, out.Runs = m.Period, len(m.Runs)
	f, err := claimFolder(dir, reveal)
	if err != nil {
		return out, err
	}
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(runtime.GOMAXPROCS(0))
	for _, p := range m.Runs {
		all.Go(func() error {
			c, err := l.export(ctx, p.Run, reveal, head)
			if err != nil {
				return err
			}
			return f.write(p.File(), c)
		})
	}
	// The manifest comes last, so a folder that a crash left half written does not verify.
	if err = all.Wait(); err == nil {
		err = errors.Join(f.write(audit.CheckpointFile, strings.NewReader(head.signed)), f.write(audit.ManifestFile, strings.NewReader(string(signed)+"\n")))
	}
	if textfile.SyncDir(dir); err != nil {
		f.undo(m)
	}
	return out, err
}

// logged is a run at its place in the log.
type logged struct {
	run, graph string
	sealed     time.Time
}

// seals reads the first places of the log.
func (l Ledger) seals(ctx context.Context, size int64, s Selection) (log []logged, open int, err error) {
	log = make([]logged, size)
	err = l.eachPage(ctx, ledger.RunFilter{}, func(page []ledger.Run) error {
		for _, r := range page {
			if !r.Sealed || r.LogIndex < 0 || r.LogIndex >= size {
				if (Selection{Until: s.Until}).Has(r.Started) && cmp.Or(s.Graph, r.Graph) == r.Graph {
					open++
				}
				continue
			}
			if log[r.LogIndex] = (logged{r.ID, r.Graph, r.Updated}); r.Erased { // its last record is the tombstone
				seal, err := l.seal(ctx, r.ID)
				if log[r.LogIndex].sealed = seal.At(); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if i := slices.IndexFunc(log, func(e logged) bool { return e.run == "" }); err == nil && i >= 0 {
		err = fmt.Errorf("the ledger is damaged: no run has place %d in its log; `starter audit` says more", i)
	}
	return log, open, err
}

// seal reads a sealed run's.
func (l Ledger) seal(ctx context.Context, run string) (attest.Record, error) {
	row, err := l.row(ctx, run)
	if err != nil {
		return attest.Record{}, err
	}
	last, err := l.Home.Store.Entries(ctx, run, ledger.EntryFilter{From: row.Next - 2})
	if i := slices.IndexFunc(last, func(e ledger.Entry) bool { return e.Record.Kind == attest.KindSeal }); i >= 0 {
		return last[i].Record, nil
	}
	return attest.Record{}, cmp.Or(err, damage(run, &attest.RecordError{Seq: row.Next - 1, Reason: "its seal is missing"}))
}

// manifest finds the shortest range with only earlier seals before it, and only later ones after it.
func (l Ledger) manifest(ctx context.Context, p audit.Period, head *signedHead, log []logged) (m audit.Manifest, err error) {
	for p.From < head.Size && log[p.From].sealed.Before(p.Since) {
		p.From++
	}
	for p.To = head.Size; p.To > p.From && !p.Until.IsZero() && !log[p.To-1].sealed.Before(p.Until); {
		p.To--
	}
	m = audit.Manifest{Period: p, Checkpoint: head.signed, Runs: []audit.Place{}}
	for i := p.From; i < p.To; i++ {
		if p.Graph == "" || log[i].graph == p.Graph {
			m.Runs = append(m.Runs, audit.Place{Run: log[i].run, Index: i})
		}
	}
	neighbour := func(i int64) (n *audit.Neighbour) {
		if i >= 0 && i < head.Size && err == nil {
			n = new(audit.Neighbour)
			if n.Seal, err = l.seal(ctx, log[i].run); err == nil {
				n.Proof, err = l.prove(ctx, head, i)
			}
		}
		return n
	}
	m.Before, m.After = neighbour(p.From-1), neighbour(p.To)
	return m, err
}

// folder is one that held nothing.
type folder struct {
	path string
	made bool
	mode fs.FileMode
}

func claimFolder(path string, private bool) (f folder, err error) {
	if f = (folder{path: path, mode: 0o777}); private {
		f.mode = 0o700
	}
	entries, err := os.ReadDir(path)
	if f.made = errors.Is(err, fs.ErrNotExist); f.made {
		err = os.MkdirAll(path, f.mode)
	} else if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") }) {
		err = fmt.Errorf("%s is not empty, and stays as it is; name a new folder", path)
	}
	if err != nil {
		return f, fmt.Errorf("%w: %w", ErrFolder, err)
	}
	return f, nil
}

func (f folder) write(name string, data io.WriterTo) error {
	file, err := os.OpenFile(filepath.Join(f.path, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode&0o666)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrFolder, err)
	}
	_, err = data.WriteTo(file)
	return errors.Join(err, file.Close())
}

func (f folder) undo(m audit.Manifest) {
	names := []string{audit.ManifestFile, audit.CheckpointFile}
	for _, p := range m.Runs {
		names = append(names, p.File())
	}
	if f.made {
		names = append(names, "")
	}
	for _, name := range names {
		_ = os.Remove(filepath.Join(f.path, name)) // the error that led here is the one to tell
	}
}

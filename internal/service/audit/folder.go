package audit

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/textfile"
)

// FolderFinding is what the folder of a period shows. Its JSON form is the output of verify DIR --json.
type FolderFinding struct {
	// Verdict is Erased if all is intact and some run was erased.
	OK      bool   `json:"ok"`
	Verdict string `json:"verdict"`
	// Complete is set if no run of the period is missing, which a folder that was filtered by a graph cannot show.
	Complete bool      `json:"complete"`
	Problems []Problem `json:"problems"`
	// Period and Log are unset if the manifest does not hold.
	Period *Period           `json:"period,omitempty"`
	Log    attest.Checkpoint `json:"-"`
	Runs   []FolderRun       `json:"runs"`
}

// FolderRun is the little that is kept of each capsule's Finding.
type FolderRun struct {
	File    string `json:"file"`
	Run     string `json:"run"`
	Graph   string `json:"graph"`
	Status  string `json:"status"`
	Verdict string `json:"verdict"`
	Calls   int    `json:"calls"`
	// Asserted counts those of Decisions whose author nothing proves.
	Decisions  int  `json:"decisions"`
	Asserted   int  `json:"asserted"`
	Scripted   bool `json:"scripted"`
	FailedOpen bool `json:"failedOpen"`
	// Retries is the run that it goes on from, and Linked is set if the folder has that with the very seal.
	Retries *Parent `json:"retries,omitempty"`
	Linked  bool    `json:"linked,omitempty"`
	seal    string

	// index is -1 unless the capsule has a place under the folder's checkpoint.
	index   int64
	problem string
}

const maxManifest = 1 << 30

// Folder checks every capsule of an exported period, and that they are all of it. It holds one capsule
// at a time on each processor. An error means that there is no verdict.
func Folder(dir string, t Trust) (*FolderFinding, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	f := &FolderFinding{Problems: []Problem{}, Runs: []FolderRun{}}
	for _, e := range entries {
		if name := e.Name(); strings.EqualFold(filepath.Ext(name), ".json") && !strings.HasPrefix(name, ".") {
			f.Runs = append(f.Runs, FolderRun{File: name, Verdict: Failed, index: -1})
		}
	}
	m, err := f.readManifest(dir, t)
	switch {
	case errors.Is(err, attest.ErrNoKey):
		return nil, err
	case errors.Is(err, fs.ErrNotExist) && len(f.Runs) == 0 && m.Checkpoint == "":
		return nil, errors.New(`it has no capsule and no manifest; "starter export --since DATE -o DIR" writes such a folder`)
	case errors.Is(err, fs.ErrNotExist):
		f.Problems = append(f.Problems, Problem{Reason: `nothing shows that no run is missing: the folder has no manifest, which "starter export --since DATE -o DIR" writes`})
	case err != nil:
		f.Problems = append(f.Problems, Problem{Reason: "nothing shows that no run is missing: " + err.Error()})
	}
	var all errgroup.Group
	all.SetLimit(runtime.GOMAXPROCS(0))
	for i := range f.Runs {
		all.Go(func() error { return f.Runs[i].check(dir, t, f.Log) })
	}
	if err := all.Wait(); err != nil {
		return nil, err
	}
	f.conclude(m)
	return f, nil
}

func (f *FolderFinding) readManifest(dir string, t Trust) (m Manifest, err error) {
	data, err := textfile.Read(filepath.Join(dir, ManifestFile), maxManifest)
	if err == nil {
		m, err = openStatement[Manifest](data, manifestFormat, t.Keys)
	}
	var head attest.Checkpoint
	if err == nil {
		head, err = attest.OpenCheckpoint([]byte(m.Checkpoint), t.Keys...)
	}
	if err == nil {
		err = m.check(head, t.Keys)
	}
	if err != nil {
		return m, fmt.Errorf("the manifest: %w", err)
	}
	f.Period, f.Log = &m.Period, head
	// The auditor keeps this copy, so it must be the one that the proofs lead to.
	data, _ = textfile.Read(filepath.Join(dir, CheckpointFile), maxCheckpointFile) // what is not there opens as no checkpoint
	if kept, err := attest.OpenCheckpoint(data, t.Keys...); err != nil || kept != head {
		f.Problems = append(f.Problems, Problem{Reason: "the file checkpoint is missing, or is not the manifest's"})
	}
	return m, nil
}

func (r *FolderRun) check(dir string, t Trust, head attest.Checkpoint) error {
	file, err := os.Open(filepath.Join(dir, r.File))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // only read
	found, err := Capsule(file, t)
	if errors.Is(err, attest.ErrUnreadable) {
		r.problem = err.Error()
		return nil
	} else if err != nil {
		return fmt.Errorf("%s: %w", r.File, err)
	}
	r.Run, r.Graph, r.Status, r.Verdict = found.Run, found.Graph, found.Status, found.Verdict
	r.Retries, r.seal = found.Retries, found.Seal
	r.Calls, r.Decisions, r.Scripted, r.FailedOpen = len(found.Calls), len(found.Decisions), found.Scripted, len(found.FailedOpen) > 0
	for _, d := range found.Decisions {
		if d.Assurance == approval.Asserted && !d.RosterChecked {
			r.Asserted++
		}
	}
	if !found.OK {
		r.problem = Explain(found.Mismatches[0])
	}
	if e := found.Evidence; e != nil && e.Sealed && e.Checkpoint == head {
		r.index = e.LogIndex
	}
	return nil
}

func (f *FolderFinding) conclude(m Manifest) {
	missing, named := map[Place]bool{}, map[string]string{}
	for _, p := range m.Runs {
		missing[p], named[p.File()] = f.Period != nil, p.Run
	}
	seals := map[string]string{}
	for _, r := range f.Runs {
		seals[r.Run] = r.seal
	}
	for i, r := range f.Runs {
		if p := r.Retries; p != nil && seals[p.Run] != "" {
			if f.Runs[i].Linked = seals[p.Run] == p.Seal; !f.Runs[i].Linked {
				r.problem = cmp.Or(r.problem, "it goes on from run "+p.Run+", but not from the one in this folder")
			}
		}
		listed := missing[Place{r.Run, r.index}]
		if delete(missing, Place{r.Run, r.index}); f.Period != nil && !listed {
			r.problem = cmp.Or(r.problem, "it is no part of this export, or a second copy")
		}
		if other := named[r.File]; other != "" && other != r.Run {
			r.problem = cmp.Or(r.problem, "it holds run "+r.Run+" under the name of run "+other)
		}
		if r.problem != "" {
			f.Runs[i].Verdict, f.Problems = Failed, append(f.Problems, Problem{r.Run, r.File + ": " + r.problem})
		}
	}
	for _, p := range m.Runs {
		if missing[p] {
			f.Problems = append(f.Problems, Problem{p.Run, fmt.Sprintf("it has place %d in the log, and the folder has no sound capsule of it", p.Index)})
		}
	}
	switch f.OK = len(f.Problems) == 0; {
	case !f.OK:
		f.Verdict = Failed
	case slices.ContainsFunc(f.Runs, func(r FolderRun) bool { return r.Verdict == Erased }):
		f.Verdict = Erased
	default:
		f.Verdict = Verified
	}
	f.Complete = f.OK && m.Graph == ""
}

// File names a capsule in its folder. It starts with the place, since IDs may differ only in case, or be names that Windows keeps for itself.
func (p Place) File() string {
	return fmt.Sprintf("%06d-%s.json", p.Index, strings.NewReplacer(":", "_", "/", "_", `\`, "_").Replace(p.Run))
}

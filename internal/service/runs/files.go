package runs

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// File is one of a run's files, as its reader may see it.
type File struct {
	// ID is its placeholder without the brackets, which a shell or a URL would need escaped.
	ID string
	file.File
}

// String gives the file's name, type and size, which are outside text.
func (f File) String() string {
	return fmt.Sprintf("%s (%s, %s)", cmp.Or(f.Name, "no name"), cmp.Or(f.Visible(), f.Type, "no type"), file.Size(len(f.Data)))
}

// FileIDs lists the files that the run's records lead the audience to, in order. Knowing
// the ID of any other opens nothing, since a seal lists those of noLog files too.
func (r *Restorer) FileIDs() (ids []string) {
	if !r.ready() {
		return nil
	}
	stored, err := r.ledger.Home.Store.Values(r.ctx, r.run, ledger.ValueFilter{Kind: placeholder.File, MaxBox: 1})
	if r.err = err; len(stored) == 0 {
		return nil
	}
	var records strings.Builder
	_, r.err = Walk(r.ctx, r.ledger, wire.Position{Run: r.run}, End, func(e record.Record) error {
		records.WriteString(strings.Join(placeholder.All(string(e.Data)), ""))
		return nil
	})
	if r.err == nil {
		ids, r.err = r.b.Files(r.ctx, records.String(), r.to)
	}
	for i, name := range ids {
		ids[i] = strings.Trim(name, "[]")
	}
	return ids
}

// File opens one of FileIDs.
func (r *Restorer) File(id string) File {
	whole := *r
	whole.to |= mask.Files
	f, _ := file.Parse(whole.Value(jsonv.Encode("[" + id + "]")))
	r.err = whole.err
	return File{id, f}
}

// listedFiles is the most files that one page lists.
const listedFiles = 20

// Files opens the run's files for a list: first those that the text about names, and
// then the latest. It also counts the ones that it leaves out.
func (r *Restorer) Files(about string) (files []File, more int) {
	ids := r.FileIDs()
	others := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return strings.Contains(about, id) })
	named := slices.DeleteFunc(ids, func(id string) bool { return !strings.Contains(about, id) })
	more = min(max(len(named)+len(others)-listedFiles, 0), len(others))
	for _, id := range append(named, others[more:]...) {
		files = append(files, r.File(id))
	}
	return files, more
}

var unsafeInName = regexp.MustCompile(`^.*[/\\]|[^\pL\pN._ -]`)

// SafeName keeps a name that anyone may have chosen from naming another folder, a hidden file or an option.
func (f File) SafeName() string {
	name := strings.Trim(unsafeInName.ReplaceAllString(f.Name, ""), ". -")
	if name == "" || len(name) > 200 {
		return f.ID
	}
	return name
}

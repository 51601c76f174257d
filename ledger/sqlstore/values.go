package sqlstore

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/ledger"
)

// nameList is the one argument that stands for any number of names.
func nameList(names []string) string {
	return string(jsonv.Encode(slices.Compact(slices.Sorted(slices.Values(names)))))
}

func (s *store) PutValues(ctx context.Context, run string, vs []ledger.Value) ([]string, error) {
	// Inserting in the order of the index touches each of its pages once.
	vs = slices.Clone(vs)
	slices.SortFunc(vs, byName)
	names := make([]string, len(vs))
	for i, v := range vs {
		names[i] = v.Name
	}
	list := nameList(names)
	return commit(ctx, s.db, func(tx transaction) (taken []string, err error) {
		h, err := s.lockHead(tx, run)
		switch {
		case err != nil:
			return nil, err
		case h.sealed:
			return nil, runError(run, ledger.ErrSealed)
		case len(vs) == 0:
			return nil, nil
		}
		held := make(map[string]string, len(vs))
		err = tx.query(`SELECT v.name, v.digest FROM `+s.dialect.named, []any{run, list}, func(scan scanner) error {
			var name, digest string
			err := scan(&name, &digest)
			held[name] = digest
			return err
		})
		if err != nil {
			return nil, err
		}
		for _, v := range vs {
			switch digest, ok := held[v.Name]; {
			case !ok:
				held[v.Name] = v.Digest
				tx.exec(`INSERT INTO paraph_values (run, name, kind, digest, box) VALUES ($1, $2, $3, $4, $5)`,
					run, v.Name, v.Kind, v.Digest, v.Box)
			case digest != v.Digest:
				taken = append(taken, v.Name)
			}
		}
		return slices.Compact(taken), nil
	})
}

func (s *store) Values(ctx context.Context, run string, f ledger.ValueFilter) ([]ledger.Value, error) {
	var sel selection
	from := "paraph_values v"
	if len(f.Names) == 0 {
		sel.where("v.run = " + sel.arg(run))
	} else {
		from, sel.args = s.dialect.named, []any{run, nameList(f.Names)}
	}
	if f.Kind != "" {
		sel.where("v.kind = " + sel.arg(f.Kind))
		// The index by kind is partial only so that no planner can pick it for a lookup by name.
		if len(f.Names) == 0 {
			sel.where("v.kind <> ''")
		}
	}
	box := "v.box"
	if f.MaxBox > 0 {
		box = "CASE WHEN length(v.box) <= " + strconv.Itoa(f.MaxBox) + " THEN v.box END"
	}
	query, args := sel.filtered(`SELECT v.name, v.kind, v.digest, `+box+` FROM `+from), sel.args
	values, err := fetch(ctx, s.db, func(q querier) ([]ledger.Value, error) {
		return all(q, query, args, func(scan scanner) (v ledger.Value, err error) {
			err = scan(&v.Name, &v.Kind, &v.Digest, &v.Box)
			return v, err
		})
	})
	// ORDER BY would send the boxes through a temporary file.
	slices.SortFunc(values, byName)
	return values, err
}

func byName(a, b ledger.Value) int { return strings.Compare(a.Name, b.Name) }

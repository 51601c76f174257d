// Train makes the name tagger's weights. The same inputs give the same bytes on any machine.
//
//	apt-get install wamerican=2020.12.07-2 ruby-faker=2.21.0-1
//	micromamba create --prefix VECTORS --channel conda-forge --no-deps spacy-model-en_core_web_lg=3.8.0
//	go run ./internal/ground/person/train -data DIR -vectors VECTORS
//
// DIR/names holds the labelled sets that ../NOTICE credits, one {"text", "spans"} a line.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/person"
)

// An example is a text with its names.
type example struct {
	text  string
	names []person.Span
}

func (e example) isName(word person.Span) bool {
	return slices.ContainsFunc(e.names, func(n person.Span) bool { return n.Start < word.End && word.Start < n.End })
}

func main() {
	data := flag.String("data", os.Getenv("PARAPH_TEST_DATA"), "the `folder` that holds names/")
	root := flag.String("root", "/", "the `folder` in which Debian's wamerican and ruby-faker are unpacked")
	vectors := flag.String("vectors", os.Getenv("PARAPH_TEST_VECTORS"), "the `folder` that holds en_core_web_lg/")
	out := flag.String("o", "internal/ground/person/weights.bin", "the `file` to write")
	flag.Parse()
	if err := run(*data, *root, *vectors, *out); err != nil {
		log.Fatal(err)
	}
}

func run(data, root, vectors, out string) error {
	var labelled []example
	for _, set := range []string{"wnut17", "btc", "wikigold", "restaurants", "banking77"} {
		examples, err := readSet(filepath.Join(data, "names", set+"-train.jsonl"))
		if err != nil {
			return err
		}
		labelled = append(labelled, examples...)
	}
	l, err := readLists(root)
	if err != nil {
		return err
	}
	if l.vectors, err = readVectors(vectors); err != nil {
		return err
	}
	m := train(labelled, l, 160000)
	return os.WriteFile(out, []byte(string(m.Lexicon)+m.Weights), 0o644)
}

// train learns from labelled examples, from copies of them with other names, and from so many made-up ones.
func train(labelled []example, l *lists, madeUp int) *person.Model {
	m := &person.Model{Lexicon: l.lexicon(labelled)}
	w := newWriter(l, rand.New(rand.NewPCG(1, 2)))
	var s samples
	for _, e := range labelled {
		s.add(m, e, 1)
		if len(e.names) > 0 {
			s.add(m, w.rename(e), 0.4)
			s.add(m, w.rename(e), 0.4)
			s.add(m, e.lower(), 0.15)
		} else if w.IntN(3) == 0 {
			s.add(m, e.lower(), 0.4)
		}
	}
	for range madeUp {
		s.add(m, w.write(), 0.05)
	}
	m.Weights = s.fit(w.Rand)
	return m
}

// lower changes ASCII only, and so keeps every offset.
func (e example) lower() example {
	e.text = strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			r += 'a' - 'A'
		}
		return r
	}, e.text)
	return e
}

func readSet(path string) (examples []example, _ error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(data)) {
		var row struct {
			Text  string
			Spans []person.Span // in code points
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		e, runes := example{text: row.Text}, []rune(row.Text)
		for _, s := range row.Spans {
			if runes[s.Start] != '@' { // a handle is no name
				e.names = append(e.names, person.Span{Start: len(string(runes[:s.Start])), End: len(string(runes[:s.End]))})
			}
		}
		examples = append(examples, e)
	}
	return examples, nil
}

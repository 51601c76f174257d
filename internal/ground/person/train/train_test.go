package main

import (
	"cmp"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/person"
)

func TestTrainingRepeats(t *testing.T) {
	labelled := []example{{"Ask Marta today", []person.Span{{Start: 4, End: 9}}}, {text: "Ask Support today"}}
	dictionary := slices.Concat(own["function"], own["role"], strings.Fields("stone wood green"))
	l, r := newLists(dictionary), rand.New(rand.NewPCG(1, 1))
	l.vectors = map[string]vector{}
	for _, word := range append(dictionary, "marta", "support") {
		v := make(vector, dimensions)
		v[r.IntN(dimensions)], v[r.IntN(dimensions)] = 1, 2
		v.normalise()
		l.vectors[word] = v
	}
	a, b := train(labelled, l, 2000), train(labelled, l, 2000)
	if *a != *b || strings.Trim(a.Weights, "\x00") == "" {
		t.Error("two trainings differ, or learnt nothing")
	}
}

// BenchmarkTrain checks that the committed weights are what the trainer makes. It skips without its inputs.
func BenchmarkTrain(b *testing.B) {
	data, root := cmp.Or(os.Getenv("PARAPH_TEST_DATA"), "../../../../../shared/data"), cmp.Or(os.Getenv("PARAPH_TEST_ROOT"), "/")
	if _, err := os.Stat(filepath.Join(data, "names")); err != nil {
		b.Skip("no labelled sets: set PARAPH_TEST_DATA to the folder that holds names/")
	}
	if _, err := readLists(root); err != nil {
		b.Skip(err)
	}
	vectors := os.Getenv("PARAPH_TEST_VECTORS")
	if vectors == "" {
		b.Skip("no word vectors: set PARAPH_TEST_VECTORS to the folder that holds en_core_web_lg/")
	}
	out := filepath.Join(b.TempDir(), "weights.bin")
	for b.Loop() {
		if err := run(data, root, vectors, out); err != nil {
			b.Fatal(err)
		}
	}
	made, _ := os.ReadFile(out)
	if committed, err := os.ReadFile("../weights.bin"); err != nil || !slices.Equal(made, committed) {
		b.Errorf("weights.bin is not what the trainer makes: %v", err)
	}
}

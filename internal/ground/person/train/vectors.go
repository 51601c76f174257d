package main

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
)

// A vector places a word near those that are used as it is. Its length is 1.
type vector []float32

const dimensions = 300

var plainWord = regexp.MustCompile(`^\p{Latin}+('\p{Latin}+)?$`)

// readVectors returns the vectors of words, by their lower case, from the vocabulary of a spaCy package.
func readVectors(folder string) (map[string]vector, error) {
	read := func(name string) ([]byte, error) {
		return os.ReadFile(filepath.Join(folder, "en_core_web_lg/en_core_web_lg-3.8.0/vocab", name))
	}
	spellings, err1 := read("strings.json")
	rows, err2 := read("key2row")
	table, err3 := read("vectors")
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, fmt.Errorf("install conda-forge's spacy-model-en_core_web_lg 3.8.0: %w", err)
	}
	var words []string
	var rowOf map[uint64]int
	if err := errors.Join(json.Unmarshal(spellings, &words), msgpack.Unmarshal(rows, &rowOf)); err != nil {
		return nil, fmt.Errorf("spaCy's vocabulary: %w", err)
	}
	const header = 128 // of the NumPy file
	vectors := map[string]vector{}
	for _, word := range words {
		if row, ok := rowOf[keyOf(word)]; ok && plainWord.MatchString(word) && vectors[strings.ToLower(word)] == nil {
			v := make(vector, dimensions)
			if _, err := binary.Decode(table[min(header+row*4*dimensions, len(table)):], binary.LittleEndian, []float32(v)); err != nil {
				return nil, fmt.Errorf("spaCy's vectors: %w", err)
			}
			v.normalise()
			vectors[strings.ToLower(word)] = v
		}
	}
	return vectors, nil
}

func (v vector) normalise() {
	length := float32(math.Sqrt(float64(v.dot(v))))
	for i := range v {
		v[i] /= length
	}
}

// add and dot convert each product, for the reason that fit gives.
func (v vector) add(u vector, times float32) {
	for i := range v {
		v[i] += float32(u[i] * times)
	}
}

func (v vector) dot(u vector) float32 {
	var even, odd float32 // two sums take half as long
	for i := 0; i < dimensions; i += 2 {
		even, odd = even+float32(v[i]*u[i]), odd+float32(v[i+1]*u[i+1])
	}
	return even + odd
}

func (v vector) nearest(centres []vector) (best int) {
	most := float32(-1)
	for i, centre := range centres {
		if d := v.dot(centre); d > most {
			best, most = i, d
		}
	}
	return best
}

// keyOf is spaCy's key for a string: MurmurHash64A, with a seed of 1.
func keyOf(word string) uint64 {
	const m = 0xc6a4a7935bd1e995
	h := 1 ^ uint64(len(word))*m
	for ; word != ""; word = word[min(len(word), 8):] {
		var block [8]byte
		size := copy(block[:], word)
		k := binary.LittleEndian.Uint64(block[:])
		if size == 8 {
			k *= m
			k = (k ^ k>>47) * m
		}
		h = (h ^ k) * m
	}
	h = (h ^ h>>47) * m
	return h ^ h>>47
}

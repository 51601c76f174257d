package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/paraph-go/paraph/internal/ground/person"
)

// A sample is one word: its features, whether it is part of a name, and how much it counts.
type sample struct {
	features []uint32
	name     bool
	weight   float64
}

type samples []sample

func (s *samples) add(m *person.Model, e example, weight float64) {
	m.Describe(e.text, func(word person.Span, features []uint32) {
		*s = append(*s, sample{slices.Clone(features), e.isName(word), weight})
	})
}

// fit is logistic regression by AdaGrad, with dropout. Each product is converted before it
// is added, since a processor that fuses the two steps would round them another way.
func (s samples) fit(r *rand.Rand) string {
	const epochs, rate, damping = 12, 0.14, 0.3
	weights, squares := make([]float64, person.Features), make([]float64, person.Features)
	var kept []uint32
	for range epochs {
		r.Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] })
		for _, sample := range s {
			// Most names that users have are in no training text.
			features := sample.features
			if r.IntN(3) == 0 {
				features = features[person.Identity:]
			}
			score := 0.0
			kept = kept[:0]
			for _, f := range features {
				if r.IntN(8) > 0 {
					kept, score = append(kept, f), score+weights[f]
				}
			}
			gradient := logistic(score * 8 / 7)
			if sample.name {
				gradient--
			}
			gradient = float64(gradient * sample.weight)
			for _, f := range kept {
				squares[f] += float64(gradient * gradient)
				weights[f] -= rate * gradient / math.Sqrt(squares[f]+damping)
			}
		}
	}
	stored := make([]byte, len(weights))
	for i, w := range weights {
		stored[i] = byte(int8(max(-127, min(127, math.Round(w*person.Scale)))))
	}
	return string(stored)
}

// logistic works out its own exponential, as math.Exp differs between processors in its last bits.
func logistic(x float64) float64 {
	e := 1 - max(-30, min(30, x))/4096
	for range 12 {
		e = float64(e * e)
	}
	return 1 / (1 + e)
}

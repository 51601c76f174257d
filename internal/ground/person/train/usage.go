package main

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/person"
)

var capitalised = regexp.MustCompile(`(?:^|[^@#/\pL])(\p{Lu}\pL+)`)

// usage marks what its vector says of each word. That tells "Yamanaka" from "Zandvoort", though no list has either.
func (l *lists) usage(e entries, labelled []example) {
	r, words := rand.New(rand.NewPCG(3, 4)), slices.Sorted(maps.Keys(l.vectors))
	var frequent []vector
	for _, word := range words {
		if listed := e[person.Hash(word)]; listed.Level(person.Frequent) > 0 || listed.Level(person.First) > 1 || listed.Level(person.Last) > 1 {
			frequent = append(frequent, l.vectors[word])
		}
	}
	direction, bias := l.regress(l.shares(e, labelled), r)
	centres := cluster(frequent, r)
	for _, word := range words { // in order, as two words may have one hash
		h, v := person.Hash(word), l.vectors[word]
		level := min(max(v.dot(direction)+bias+5.5, 1), 8)
		e[h] = e[h]%person.Likeness + person.Entry(level)*person.Likeness + person.Entry(1+v.nearest(centres))*person.Cluster
	}
}

// regress is logistic regression, at a falling rate, from words' vectors to their shares.
func (l *lists) regress(shares map[string]float64, r *rand.Rand) (direction vector, bias float32) {
	direction = make(vector, dimensions)
	words := slices.Sorted(maps.Keys(shares))
	for epoch := range 30 {
		r.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
		for _, word := range words {
			v := l.vectors[word]
			step := float32((shares[word] - logistic(float64(v.dot(direction)+bias))) * 5 / float64(5+2*epoch))
			direction.add(v, step)
			bias += float32(step / 16)
		}
	}
	return direction, bias
}

// cluster is k-means by angle.
func cluster(all []vector, r *rand.Rand) (centres []vector) {
	r.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	centres = all[:min(len(all), 255)]
	for range 10 {
		sums := make([]vector, len(centres))
		for i, centre := range centres {
			sums[i] = slices.Clone(centre) // so that none is empty
		}
		for _, v := range all {
			sums[v.nearest(centres)].add(v, 1)
		}
		for _, sum := range sums {
			sum.normalise()
		}
		centres = sums
	}
	return centres
}

// shares gives the share of a word's uses with a capital that are names, where labelled text or the lists can say.
func (l *lists) shares(e entries, labelled []example) map[string]float64 {
	met, named := map[string]float64{}, map[string]float64{}
	for _, x := range labelled {
		for _, at := range capitalised.FindAllStringSubmatchIndex(x.text, -1) {
			word := strings.ToLower(x.text[at[2]:at[3]])
			if met[word]++; x.isName(person.Span{Start: at[2], End: at[3]}) {
				named[word]++
			}
		}
	}
	shares := map[string]float64{}
	for word := range l.vectors {
		listed := e[person.Hash(word)]
		name, thing := listed.Level(person.First) > 1 || listed.Level(person.Last) > 1, listed&(person.Place|person.Brand) != 0
		switch {
		case met[word] > 0:
			shares[word] = named[word] / met[word]
		case listed&person.Common != 0, name == thing:
		case name:
			shares[word] = 1
		default:
			shares[word] = 0
		}
	}
	return shares
}

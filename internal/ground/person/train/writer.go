package main

import (
	_ "embed" // for templates.txt
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/brianvoe/gofakeit/v7/data"
	"github.com/trustelem/zxcvbn/frequency"

	"github.com/paraph-go/paraph/internal/ground/person"
)

//go:embed templates.txt
var templatesFile string

// A writer makes up examples of the text that businesses have, which the labelled sets lack.
type writer struct {
	*rand.Rand
	// slots holds the choices for each $slot: those of templates.txt, and lists of words.
	slots   map[string][]string
	peoples []people
	example
}

func newWriter(l *lists, r *rand.Rand) *writer {
	top := func(list string, n int) (words []string) {
		for _, word := range frequency.FrequencyLists[list][:n] {
			words = append(words, capitalise(word))
		}
		return words
	}
	w := &writer{Rand: r, peoples: l.peoples, slots: map[string][]string{
		"place": l.places, "brand": l.brands, "job": data.Job["title"], "car": data.Car["model"], "food": data.Food["dinner"],
		"gadget": data.Product["name"], "material": data.Product["material"], "colour": data.Colors["full"],
	}}
	for range len(l.peoples) / 2 {
		w.peoples = append(w.peoples, people{slices.Concat(top("male_names", 600), top("female_names", 700)), top("surnames", 6000)})
	}
	w.peoples = append(w.peoples, l.peoples[1], l.peoples[1], l.peoples[1])
	for _, list := range append([]string{"common", "city"}, groups...) {
		w.slots[list] = own[list]
	}
	dictionary := map[string]bool{}
	for _, word := range l.dictionary {
		if dictionary[word] = true; len(word) > 3 && word == strings.ToLower(word) && !strings.Contains(word, "'") {
			w.slots["rare"] = append(w.slots["rare"], word)
		}
	}
	for _, word := range frequency.FrequencyLists["english_wikipedia"][100:7000] {
		if dictionary[word] && !dictionary[capitalise(word)] {
			w.slots["frequent"] = append(w.slots["frequent"], word)
		}
	}
	// Words that are also surnames, though not the commonest.
	for _, p := range w.peoples[:len(l.peoples)+1] {
		for _, name := range p.last {
			if word := strings.ToLower(name); dictionary[word] && !slices.Contains(frequency.FrequencyLists["surnames"][:300], word) {
				w.slots["twofold"] = append(w.slots["twofold"], word)
			}
		}
	}
	for section := range strings.SplitSeq(templatesFile, "\n== ") {
		name, body, _ := strings.Cut(section, "\n")
		w.slots[name] = strings.Split(strings.TrimSpace(body), "\n")
	}
	return w
}

func (w *writer) pick(from []string) string { return from[w.IntN(len(from))] }

func capitalise(word string) string {
	runes := []rune(word)
	return string(unicode.ToUpper(runes[0])) + string(runes[1:])
}

func (w *writer) write() example {
	w.example = example{}
	if w.expand("$text"); w.IntN(25) == 0 {
		return w.lower()
	}
	return w.example
}

// rename returns e with other names.
func (w *writer) rename(e example) example {
	w.example = example{}
	from := 0
	for _, name := range e.names {
		w.text += e.text[from:max(from, name.Start)]
		if from = name.End; strings.Contains(e.text[name.Start:from], " ") {
			w.expand("$N")
		} else {
			w.expand("{$F|$F|$L}")
		}
	}
	w.text += e.text[from:]
	return w.example
}

// expand writes a template, whose syntax is at the head of templates.txt.
func (w *writer) expand(template string) {
	for template != "" {
		size := 1
		switch template[0] {
		case '\\':
			w.text, size = w.text+strings.NewReplacer("n", "\n", "t", "\t", "x", "\xff").Replace(template[1:2]), 2
		case '{':
			var choices []string
			choices, size = alternatives(template)
			w.expand(w.pick(choices))
		case '$':
			for size < len(template) && unicode.IsLetter(rune(template[size])) {
				size++
			}
			w.fill(template[1:size])
		default:
			w.text += template[:1]
		}
		template = template[size:]
	}
}

func alternatives(template string) (choices []string, size int) {
	for i, from, depth := 0, 1, 0; ; i++ {
		switch c := template[i]; {
		case c == '\\':
			i++
		case c == '{':
			depth++
		case c == '|' && depth == 1:
			choices, from = append(choices, template[from:i]), i+1
		case c == '}':
			if depth--; depth == 0 {
				return append(choices, template[from:i]), i + 1
			}
		}
	}
}

func (w *writer) fill(slot string) {
	start, p := len(w.text), w.peoples[w.IntN(len(w.peoples))]
	switch slot {
	case "F", "L", "N", "U":
		if w.text += w.name(slot, p); slot == "U" {
			w.text = w.text[:start] + strings.ToUpper(w.text[start:])
		}
		w.names = append(w.names, person.Span{Start: start, End: len(w.text)})
	case "given":
		w.text += w.pick(p.first)
	case "surname":
		w.text += w.pick(p.last)
	case "town":
		w.text += w.splice(w.slots["place"])
	case "n":
		w.text += strconv.Itoa(w.IntN([]int{10, 100, 3000, 100000}[w.IntN(4)]))
	case "A":
		w.text += string(rune('A' + w.IntN(26)))
	default:
		if name := strings.ToLower(slot); name == "coined" {
			w.text += strings.ToLower(w.splice(w.slots[w.pick([]string{"rare", "brand", "common"})]))
		} else {
			w.expand(w.pick(w.slots[name]))
		}
		if slot == strings.ToUpper(slot) {
			w.text = w.text[:start] + strings.ToUpper(w.text[start:])
		} else if unicode.IsUpper(rune(slot[0])) {
			w.text = w.text[:start] + capitalise(w.text[start:])
		}
	}
}

// splice makes a word that no list has from the halves of two.
func (w *writer) splice(words []string) string {
	a, b := []rune(w.pick(words)), []rune(strings.ToLower(w.pick(words)))
	return strings.ReplaceAll(string(a[:(len(a)+1)/2])+string(b[len(b)/2:]), " ", "")
}

func (w *writer) name(slot string, p people) string {
	first, last := w.pick(p.first), w.pick(p.last)
	if w.IntN(7) == 0 {
		first = w.splice(p.first)
	}
	if w.IntN(4) == 0 {
		last = w.splice(p.last)
	}
	if w.IntN(40) == 0 {
		first += "-" + w.pick(p.first)
	}
	if w.IntN(30) == 0 && slot != "L" {
		last = capitalise(w.pick(w.slots["frequent"]))
	}
	initial := string(rune('A' + w.IntN(26)))
	switch form := w.IntN(30); {
	case slot == "F":
		return first
	case slot == "L":
		return last
	case form < 3:
		return first + " " + initial + w.pick([]string{". ", ". ", " "}) + last
	case form < 5:
		return first + " " + w.pick(p.first) + " " + last
	case form == 5:
		return initial + ". " + last
	case form == 6:
		return first + " " + last + w.pick([]string{"-", " "}) + w.pick(p.last)
	case form == 7:
		return first + " " + w.pick(append([]string{"de la", "van der", "van den", "de", "van"}, own["particle"]...)) + " " + last
	}
	return first + " " + last
}

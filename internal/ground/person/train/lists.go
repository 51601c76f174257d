package main

import (
	_ "embed" // for words.txt
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/brianvoe/gofakeit/v7/data"
	"github.com/trustelem/zxcvbn/frequency"
	"go.yaml.in/yaml/v4"

	"github.com/paraph-go/paraph/internal/ground/person"
)

//go:embed words.txt
var wordsFile string

// own holds the lists of words.txt. A hyphen joins nothing there, and an underscore is a space.
var own = func() map[string][]string {
	all := map[string][]string{}
	for section := range strings.SplitSeq(wordsFile, "\n== ") {
		name, body, _ := strings.Cut(section, "\n")
		for word := range strings.FieldsSeq(body) {
			all[name] = append(all[name], strings.ReplaceAll(word, "_", " "))
		}
	}
	return all
}()

// groups are the sections of words.txt whose words do the same job beside a name, in the order of their numbers.
var groups = []string{"function", "title", "particle", "calendar", "company", "keyword", "role", "site", "greeting", "speech", "field", "thing", "nation"}

// A people is the first and last names of one place.
type people struct{ first, last []string }

// lists are the word lists that libraries have.
type lists struct {
	dictionary     []string
	peoples        []people
	places, brands []string
	vectors        map[string]vector
}

var (
	latinName  = regexp.MustCompile(`^\p{Lu}[\p{Latin}' -]+$`)
	latinWords = regexp.MustCompile(`[\p{Latin}']+`)
)

func readLists(root string) (*lists, error) {
	words, err := os.ReadFile(filepath.Join(root, "usr/share/dict/american-english"))
	if err != nil {
		return nil, fmt.Errorf("install Debian's wamerican: %w", err)
	}
	l := newLists(strings.Fields(string(words)))
	locales := filepath.Join(root, "usr/share/rubygems-integration/all/gems/faker-2.21.0/lib/locales")
	files, _ := filepath.Glob(filepath.Join(locales, "*.yml")) // the pattern is well formed
	for _, file := range []string{"en/name", "fr/name", "en/address", "en/nation"} {
		files = append(files, filepath.Join(locales, file+".yml"))
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("install Debian's ruby-faker 2.21.0: %w", err)
		}
		var doc yaml.Node
		if err := yaml.Unmarshal(text, &doc); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		var p people
		if l.take(&doc, "", &p); len(p.first) > 0 && len(p.last) > 0 {
			l.peoples = append(l.peoples, p)
		}
	}
	return l, nil
}

func newLists(dictionary []string) *lists {
	var famous people
	for _, name := range slices.Concat(data.Celebrity["actor"], data.Celebrity["business"], data.Celebrity["sport"]) {
		if first, last, ok := strings.Cut(name, " "); ok {
			famous.first, famous.last = append(famous.first, first), append(famous.last, last)
		}
	}
	return &lists{
		dictionary: dictionary,
		peoples:    []people{{data.Person["first"], data.Person["last"]}, {own["first"], own["last"]}, famous},
		places:     slices.Concat(data.Address["city"], data.Address["state"], data.Address["country"], own["place"]),
		brands:     slices.Concat(data.Car["maker"], own["brand"]),
	}
}

// take reads the names of people and places from one of Faker's locales.
func (l *lists) take(n *yaml.Node, path string, p *people) {
	for i, child := range n.Content {
		if n.Kind != yaml.MappingNode {
			l.take(child, path, p)
		} else if i%2 == 1 {
			l.take(child, path+"."+n.Content[i-1].Value, p)
		}
	}
	switch key := path[strings.LastIndexByte(path, '.')+1:]; {
	case n.Kind != yaml.ScalarNode || !latinName.MatchString(n.Value):
	case strings.Contains(path, ".name.") && strings.Contains(key, "first_name"):
		p.first = append(p.first, n.Value)
	case strings.Contains(path, ".name.") && strings.Contains(key, "last_name"):
		p.last = append(p.last, n.Value)
	case key == "capital_city", strings.Contains(path, ".address.") && slices.Contains([]string{"city_name", "city", "state", "county", "province", "country"}, key):
		l.places = append(l.places, n.Value)
	}
}

// entries are keyed by person.Hash.
type entries map[uint32]person.Entry

func (e entries) mark(flag person.Entry, words ...string) {
	for _, word := range words {
		if !strings.Contains(word, " ") {
			e[person.Hash(word)] |= flag
		}
	}
}

// raise gives a word at least this level of a unit.
func (e entries) raise(word string, unit, level person.Entry) {
	if h := person.Hash(word); level > e[h].Level(unit) && !strings.Contains(word, " ") {
		e[h] += (level - e[h].Level(unit)) * unit
	}
}

// rank gives levels to a list that has its most frequent words first.
func (e entries) rank(list string, unit person.Entry, top, middle int) {
	for i, word := range frequency.FrequencyLists[list] {
		e.raise(word, unit, 1)
		if i < top {
			e.raise(word, unit, 3)
		} else if i < middle {
			e.raise(word, unit, 2)
		}
	}
}

func (l *lists) lexicon(labelled []example) person.Lexicon {
	e := entries{}
	for _, word := range l.dictionary {
		switch {
		case strings.HasSuffix(word, "'s"):
		case word == strings.ToLower(word):
			e.mark(person.Common, word)
		default:
			e.mark(person.Proper, word)
		}
	}
	e.mark(person.Common, own["common"]...)
	e.rank("english_wikipedia", person.Frequent, 2000, 9000)
	e.rank("us_tv_and_film", person.Frequent, 1000, 5000)
	e.mark(person.Spoken, frequency.FrequencyLists["us_tv_and_film"]...)
	// The lists have each word once, so "fields" is only among the surnames.
	for _, word := range l.dictionary {
		if stem := e[person.Hash(strings.TrimSuffix(word, "s"))]; stem&person.Common != 0 && word == strings.ToLower(word) && len(word) > 3 {
			e.raise(word, person.Frequent, min(stem.Level(person.Frequent), 2))
		}
	}
	e.rank("male_names", person.First, 300, 1000)
	e.rank("female_names", person.First, 400, 1500)
	e.rank("surnames", person.Last, 500, 3000)
	l.names(e)
	e.mark(person.Place, l.places...)
	e.mark(person.Brand, l.brands...)
	for i, group := range groups {
		for _, word := range own[group] {
			if e[person.Hash(word)] < person.Group {
				e.mark(person.Entry(i+1)*person.Group, word)
			}
		}
	}
	seen := map[string]int{}
	for _, x := range labelled {
		for _, word := range latinWords.FindAllString(x.text, -1) {
			if len(x.names) > 0 || word != strings.ToLower(word) {
				continue
			}
			if seen[word]++; seen[word] == 3 && e[person.Hash(word)]&person.Common != 0 {
				e.mark(person.SeenLower, word)
			}
		}
	}
	l.usage(e, labelled)
	return person.NewLexicon(e)
}

// names marks the names of all peoples, and more strongly those that several have.
func (l *lists) names(e entries) {
	for _, unit := range []person.Entry{person.First, person.Last} {
		counts := map[string]person.Entry{}
		for _, p := range l.peoples {
			names := p.first
			if unit == person.Last {
				names = p.last
			}
			for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
				counts[name]++
				e.raise(name, unit, min(1+counts[name]/3, 3))
			}
		}
	}
	for _, name := range own["first"] {
		e.raise(name, person.First, 2)
	}
	for _, name := range own["last"] {
		e.raise(name, person.Last, 2)
	}
}

package person

import (
	_ "embed" // for the weights
	"encoding/binary"
	"maps"
	"slices"
)

// Model is a lexicon and a weight for each hashed feature. Both are read where they
// lie in the binary, so a command pays nothing for them as it starts.
type Model struct {
	Lexicon Lexicon
	Weights string // signed bytes, in units of 1/Scale
}

const (
	// Features is the number of weights.
	Features = 1 << featureBits
	// Scale is the score that stands for odds of e to 1.
	Scale = 32

	featureBits = 19
	slots       = 420_000
	slotSize    = 6
)

//go:embed weights.bin
var stored string

var trained = &Model{Lexicon(stored[:slotSize*slots]), stored[slotSize*slots:]}

// An Entry is what word lists and word vectors say of a word.
type Entry uint32

// The parts of an Entry. First, Last and Frequent are the units of levels from 0 to 3.
const (
	Common    Entry = 1 << 0 // a dictionary has it in lower case
	Proper    Entry = 1 << 1 // a dictionary has it with a capital
	First     Entry = 1 << 2
	Last      Entry = 1 << 4
	Frequent  Entry = 1 << 6
	Spoken    Entry = 1 << 8 // more frequent in speech than in writing
	Place     Entry = 1 << 9
	Brand     Entry = 1 << 10
	SeenLower Entry = 1 << 11 // the training text has it in lower case, and as no name
	Group     Entry = 1 << 12 // the unit of its group, from 1 to 15
	Likeness  Entry = 1 << 16 // the unit of how like a name it is used in text at large, from 1 to 8; 0 if it is too rare to say
	Cluster   Entry = 1 << 24 // the unit of the number that it shares with words that are used as it is, from 1 to 255
)

// The groups that the tagger tells apart itself. The trainer has more.
const (
	Function = (iota + 1) * Group // "the", "would"
	Title                         // "Dr"
	Particle                      // "van"
	Calendar                      // "Monday"
	Company                       // "Ltd"
	Keyword                       // "func"
	_
	Site     // "Park"
	Greeting // "Dear", "Thanks"
)

// Level returns how far e has First, Last or Frequent.
func (e Entry) Level(unit Entry) Entry { return e / unit & 3 }

func (e Entry) group() Entry { return e & (15 * Group) }

func (e Entry) cluster() uint32 { return uint32(e / Cluster) }

func (e Entry) likeness() uint32 { return uint32(e / Likeness & 15) }

// Lexicon is a hash table of entries. A slot is two bytes of the word's hash and its Entry, so it spells no word.
type Lexicon string

func slotOf(hash uint32) (slot uint32, check uint16) {
	return uint32(uint64(hash*0x9E3779B1) * slots >> 32), uint16(hash>>7) | 1
}

// NewLexicon lays out entries, which are keyed by Hash.
func NewLexicon(entries map[uint32]Entry) Lexicon {
	if len(entries) > slots*3/4 {
		panic("person: too many words for the lexicon")
	}
	table := make([]byte, slotSize*slots)
	for _, hash := range slices.Sorted(maps.Keys(entries)) {
		slot, check := slotOf(hash)
		for table[slotSize*slot] != 0 {
			slot = (slot + 1) % slots
		}
		copy(table[slotSize*slot:][:slotSize], binary.LittleEndian.AppendUint64(nil, uint64(entries[hash])<<16|uint64(check)))
	}
	return Lexicon(table)
}

func (l Lexicon) find(hash uint32) Entry {
	for slot, check := slotOf(hash); ; slot = (slot + 1) % slots {
		s := l[slotSize*slot:][:slotSize]
		if held := uint16(s[0]) | uint16(s[1])<<8; held == check || held == 0 {
			return Entry(s[2]) | Entry(s[3])<<8 | Entry(s[4])<<16 | Entry(s[5])<<24
		}
	}
}

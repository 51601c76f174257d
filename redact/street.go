package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A streetWord is what a word does in an address.
type streetWord uint8

const (
	street       streetWord = iota + 1 // ends a street's name, and little else
	maybeStreet                        // ends one, or the name of a thing: "Park", "Key"
	beforeNumber                       // ends a name that the house's number follows: "Straße", "utca"
	unit                               // "Flat"
	direction
	noStreet // makes "Drive" or "Way" something else
)

var streetWords = byWord(map[streetWord]string{
	street: "street st road rd avenue ave lane ln drive dr boulevard blvd terrace crescent parkway pkwy highway hwy mews",
	maybeStreet: "court ct place pl square sq close way circle cir trail trl gardens grove row walk hill hills park plaza alley loop pike path " +
		"ridge crossing heights point green parade quay wharf rise view vale gate end broadway esplanade promenade expressway freeway turnpike " +
		"junction landing manor meadow meadows mill mills creek cove bend run pass bypass causeway estate estates fields flats forest fork forks " +
		"glen harbor harbour haven hollow island isle knoll lake lakes lodge mall mount mountain orchard oval passage pines plains port prairie " +
		"ranch rapids river route shore shores spring springs spur station stream summit trace track tunnel valley viaduct village ville vista " +
		"wells yard circus common commons cres ter tce av extension garden gateway motorway overpass underpass branch bridge brook canyon cliff",
	beforeNumber: "straße strasse str weg platz allee gasse ring damm ufer straat laan plein gade vej gata gate vei veien vegen väg vägen gatan " +
		"utca u út útja tér körút krt rkp ulice cesta ulica sokak caddesi cad tänav mnt iela",
	unit:      "apt apartment flat suite ste unit floor fl room rm building bldg block level lot",
	direction: "n s e w ne nw se sw north south east west",
	noStreet: "gb tb mb usb ssd hard flash wheel disk disc tape thumb test google bit the a an of to in on for and or is are was by with per " +
		"from at my our your this that more other new minute minutes mile miles km day days hour hours year years month months am pm",
})

// openers come before the names of streets.
var openers = byWord(map[bool]string{true: "rue avenue av ave avda avenida boulevard bd chemin allée impasse quai place route via viale piazza corso vicolo strada largo calle " +
	"carrer carrera carretera paseo plaza camino rua travessa praça estrada alameda ul ulica aleja al jalan jl bulevardul rúa"})

// streetEndings are glued to the names of streets in German, Dutch and the Nordic languages.
var streetEndings = strings.Fields("straße strasse str weg platz allee gasse damm straat laan plein gracht kade dijk singel steeg dreef " +
	"gade vej vænget stræde gatan vägen gränd gata veien vegen vei katu tie kuja polku braut vegur stræti")

// lettersEnd returns the end of the word at i, which may have accents and apostrophes.
func lettersEnd(text string, i int) int {
	for start := i; i < len(text); {
		if c := text[i]; letter.has(c) || c == '\'' && i > start && letter.has(at(text, i+1)) {
			i++
		} else if r, size := utf8.DecodeRuneInString(text[i:]); c >= utf8.RuneSelf && (unicode.IsLetter(r) || r == '’' && i > start) {
			i += size
		} else {
			break
		}
	}
	return i
}

// placeEnd is lettersEnd for a name that may have hyphens.
func placeEnd(text string, i int) int {
	end := lettersEnd(text, i)
	for n := 0; n < 4 && end > i && at(text, end) == '-' && lettersEnd(text, end+1) > end+1; n++ {
		end = lettersEnd(text, end+1)
	}
	return end
}

// wordBefore returns the start of the word that ends at end.
func wordBefore(text string, end int) int {
	i := end
	for i > max(end-40, 0) {
		r, size := utf8.DecodeLastRuneInString(text[:i])
		if !unicode.IsLetter(r) && (r != '-' && r != '\'' || i == end) {
			break
		}
		i -= size
	}
	return min(afterEscape(text, i), end)
}

func isCapital(text string, i int) bool {
	if c := at(text, i); c < utf8.RuneSelf {
		return upper.has(c)
	}
	r, _ := utf8.DecodeRuneInString(text[i:])
	return unicode.IsUpper(r)
}

// A certainty is how far a street's form alone makes it one.
type certainty uint8

const (
	unlikely certainty = iota // a number and capitalised words: it takes a cue, a flat or a postcode
	likely                    // it takes a preposition or a town
	sure
)

// streetAfter reads the name that follows a house's number, as in "27 Alder Road" and "12 rue de la Paix". It returns 0 if there is none.
func streetAfter(text string, i int) (end int, c certainty) {
	opened, capitals := false, true
	for words := 0; words < 6; words++ {
		start := i + 1
		if next := wrapEnd(text, i); next > i && words > 0 && c != sure && lookUp(streetWords, text[next:letter.skip(text, next)]) == street {
			start = next
		} else if at(text, i) != ' ' {
			break
		}
		stop := placeEnd(text, start)
		if n := digit.skip(text, start); n > start && n <= start+3 && words < 2 && letter.skip(text, n) == n+2 {
			stop = n + 2 // "5th"
		}
		if stop == start || word.has(at(text, stop)) || at(text, stop) == '(' {
			break
		}
		w, capital := text[start:stop], isCapital(text, start) || digit.has(text[start])
		kind := lookUp(streetWords, w)
		switch {
		case kind == noStreet && c == unlikely && (!capital || words > 0 || len(w) != 3 || upper.all(w)) && !opened:
			return 0, unlikely
		case kind == unit:
			return end, c
		case words == 0 && lookUp(openers, w):
			opened = true
		case opened && capital:
			end, c = stop, sure
		case opened && (isParticle(w) || strings.ContainsAny(w, "'’")):
		case words > 0 && kind == street && (capital || words <= 2 && !capitals && len(w) > 3 && w != "drive" || capitals && len(w) > 2):
			end, c = stop, sure
		case !capital && (c > unlikely || capitals && words > 0 || words > 1):
			return end, c
		case c == sure && kind != direction && kind != maybeStreet:
			return end, c
		case capitals && capital && (words > 0 && kind == maybeStreet || w == "Broadway"):
			end, c = stop, max(c, likely)
		case capitals && capital && (c != likely || kind == direction):
			end = stop
		}
		capitals = capitals && capital
		if i = stop; at(text, i) == '.' && len(w) <= 3 && (c == unlikely || lookUp(streetWords, text[min(i+2, len(text)):lettersEnd(text, min(i+2, len(text)))]) == direction) {
			i++
		}
	}
	return end, c
}

// streetBefore reads the name that comes before a house's number, as in "Hauptstraße 5" and "Via Roma, 12". It returns -1 if there is none.
func streetBefore(text string, number int) (start int, c certainty) {
	start = -1
	end := number - 1
	if at(text, end-1) == ',' {
		end--
	}
	named := false
	for words := 0; words < 5 && oneOf(at(text, end), " ,"); words++ {
		stop := end
		if at(text, stop-1) == '.' {
			stop--
		}
		i := wordBefore(text, stop)
		w, capital := text[i:stop], isCapital(text, i)
		kind := lookUp(streetWords, w)
		switch {
		case w == "" || word.has(at(text, i-1)) && !startsWord(text, i) || stop < end && len(w) > 4 && !strings.HasSuffix(w, "str"):
			return start, c
		case words == 0 && kind == beforeNumber && !strings.EqualFold(w, "gate") && !strings.EqualFold(w, "ring") && (len(w) > 1 || stop < end):
			c = likely
		case words == 0 && capital && hasStreetEnding(w):
			return i, sure
		case named && lookUp(openers, w) && (capital || stop < end):
			if len(w) == 3 && w[0]|0x20 == 'v' || strings.EqualFold(w, "place") || strings.EqualFold(w, "route") {
				return i, likely
			}
			return i, sure
		case capital && c == likely:
			return i, sure
		case capital && kind != noStreet && kind != unit && !lookUp(months, w):
			start, named = i, true
		case !named || !isParticle(w):
			return start, unlikely
		}
		end = i - 1
	}
	return start, unlikely
}

func hasStreetEnding(w string) bool {
	for _, ending := range streetEndings {
		if len(w) >= len(ending)+4 && w[len(w)-1] == ending[len(ending)-1] && strings.HasSuffix(w, ending) {
			return true
		}
	}
	return false
}

package redact

import (
	"encoding/binary"
	"strings"
)

// keyword is a string of three bytes or more that wakes a detector.
type keyword struct {
	head, mask uint64 // its first eight bytes, to rule it out in one comparison
	text       string
	detector   detector
	format     *format
}

// keywordIndex groups keywords by the low five bits of each of their first three
// bytes. Those bits ignore case, and the table is small enough to stay in cache.
type keywordIndex struct {
	group  [1 << 15]uint8 // 0: no keyword
	groups [][]keyword
}

var keywords = func() *keywordIndex {
	x := &keywordIndex{groups: make([][]keyword, 1)}
	for i := range formats {
		for prefix := range strings.FieldsSeq(formats[i].prefixes) {
			x.add(keyword{text: prefix, format: &formats[i]})
		}
	}
	for _, m := range markers {
		for _, text := range m.keywords {
			x.add(keyword{text: text, detector: m.detector})
		}
	}
	return x
}()

func (x *keywordIndex) add(k keyword) {
	for i := range min(len(k.text), 8) {
		mask := uint64(0xFF)
		if k.format == nil && letter.has(k.text[i]) {
			mask &^= 0x20
		}
		k.mask |= mask << (8 * i)
	}
	k.head = head(k.text) & k.mask
	g := &x.group[trigram(k.text, 0)]
	if *g == 0 {
		*g = uint8(len(x.groups))
		x.groups = append(x.groups, nil)
	}
	x.groups[*g] = append(x.groups[*g], k)
}

func trigram(text string, i int) uint {
	return uint(text[i]&31)<<10 | uint(text[i+1]&31)<<5 | uint(text[i+2]&31)
}

func head(text string) uint64 {
	if len(text) >= 8 {
		return binary.LittleEndian.Uint64([]byte(text[:8]))
	}
	var padded [8]byte
	copy(padded[:], text)
	return binary.LittleEndian.Uint64(padded[:])
}

// next returns the first place from i on where a keyword may start, and its group.
// It stays apart from its caller so that the loop runs in registers.
//
//go:noinline
func (x *keywordIndex) next(text string, i int) (int, uint8) {
	if i+2 >= len(text) {
		return 0, 0
	}
	h := uint(text[i]&31)<<5 | uint(text[i+1]&31)
	for j := uint(i + 2); j < uint(len(text)); j++ {
		h = h<<5 | uint(text[j]&31)
		if g := x.group[h&(1<<15-1)]; g != 0 {
			return int(j) - 2, g
		}
	}
	return 0, 0
}

func (f *finder) secrets(from, to int) {
	window := f.text[:min(to+2, len(f.text))]
	for {
		i, g := keywords.next(window, from)
		if g == 0 {
			return
		}
		from = i + 1
		h, group := head(f.text[i:]), keywords.groups[g]
		for j := range group {
			if k := &group[j]; h&k.mask == k.head {
				f.wake(k, i)
			}
		}
	}
}

func (f *finder) wake(k *keyword, start int) {
	end := start + len(k.text)
	if end > len(f.text) {
		return
	}
	switch k.detector {
	case byFormat:
		if start >= f.tokenEnd && (len(k.text) <= 8 || f.text[start:end] == k.text) {
			f.token(k.format, start, end)
		}
	case byName:
		if !letter.has(at(f.text, end)) && (len(k.text) <= 8 || hasFold(f.text, start, k.text)) {
			f.assignment(k.text, start, end)
		}
	case byShortName:
		f.assignment(k.text[:2], start, end-1)
	case byJWT:
		f.jwt(start)
	case byEntra:
		f.entra(start)
	case byPEM:
		f.privateKey(start, end)
	case byURL:
		f.urlPassword(end)
	case byDSN:
		f.dsnPassword(start)
	case byBearer:
		f.bearer(end)
	case byBasic:
		f.basic(end)
	default:
		if hasFold(f.text, start, k.text) && (startsWord(f.text, start) || upper.has(f.text[start]) && lower.has(f.text[start-1])) {
			f.afterWord(k.detector, start, end)
		}
	}
}

// afterWord runs a detector whose keyword, text[start:end], starts a word.
func (f *finder) afterWord(d detector, start, end int) {
	switch d {
	case byCookie:
		f.cookieHeader(end)
	case byNetrc:
		f.netrc(start)
	case byCommand:
		f.command(start, end)
	case byBirth:
		f.born(start, end)
	case byBank:
		f.bank(start, end)
	case bySwift:
		f.swift(end)
	case byDirective:
		f.directive(start, end)
	case byCardCode:
		f.cardCode(start, end)
	case byExpiry:
		f.expires(start, end)
	case byPostcode:
		i, _ := pastFillers(f.text, end)
		f.postcode(i)
	case byVCard:
		f.vCard(end - 1)
	case byBox:
		f.postBox(start, end)
	}
}

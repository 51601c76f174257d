package redact

// cues is what the words before a number say it is.
type cues struct {
	near      kindSet // the nearest word that means anything
	far       kindSet // any of the last few words
	unrelated bool    // the nearest word names another sort of number, such as an order
}

// meaning is what one word says of a number after it.
type meaning uint8

const (
	nothing   meaning = iota
	filler            // looked past: "number", "is"
	link              // looked past, and ties a verb to the number: "at", "on"
	phoneNoun         // "phone"
	phoneVerb         // "call"
	messaging         // "text": of a telephone only through a link
	place             // "office": of a telephone only as a label
	cardNoun
	ssnNoun
	otherNumber
)

func meaningOf(w string) meaning {
	var buf [16]byte
	if len(w) < 2 || len(w) > len(buf) {
		return nothing
	}
	for i := range len(w) {
		buf[i] = w[i] | 0x20
	}
	switch string(buf[:len(w)]) {
	case "number", "numbers", "num", "no", "nr", "is", "was", "my", "his", "her", "our", "their", "your", "the", "new", "has", "changed", "from":
		return filler
	case "at", "on", "to", "me", "us", "him", "them", "back":
		return link
	case "phone", "phones", "telephone", "tel", "ph", "mobile", "mob", "cell", "cellphone", "fax", "landline", "hotline",
		"whatsapp", "sms", "msisdn", "phonenumber", "telefon", "telefono", "telefone", "telefoon", "celular",
		"portable", "handy", "rufnummer", "telefonnummer", "cellulare", "movil", "gsm", "tlf":
		return phoneNoun
	case "call", "calls", "called", "calling", "dial", "dialed", "dialled", "ring", "appelez", "appeler", "rappeler", "joignable", "llame", "llamar", "anrufen", "chiamare",
		"chiamami", "chiamatemi", "llamame", "mame", "ligue": // the á of llámame ends a word
		return phoneVerb
	case "text", "texts", "texted", "message", "messages", "reach", "reached", "contact", "answer", "answering":
		return messaging
	case "office", "desk", "home", "work":
		return place
	case "card", "cards", "cc", "ccn", "pan", "creditcard", "cardnumber", "credit", "debit",
		"visa", "mastercard", "amex", "maestro", "jcb", "diners", "unionpay":
		return cardNoun
	case "ssn", "ssns", "social", "itin":
		return ssnNoun
	case "order", "invoice", "tracking", "ticket", "ref", "reference", "serial", "sku", "isbn", "part", "imei",
		"version", "build", "timestamp", "amount", "total", "balance", "price", "cost", "costs":
		return otherNumber
	}
	return nothing
}

// cuesBefore reads back over a few words. It stops at another number or a hole,
// which the words before that describe; at the start of a field it goes on into the key.
func (f *finder) cuesBefore(start int) (c cues) {
	const mostWords, mostBytes = 6, 64
	text, i := f.text, start
	floor := max(i-mostBytes, 0)
	nearest, linked, inKey := true, false, false
	for words := 0; words < mostWords; words++ {
		end := (^(alnum | hole)).back(text, i, floor)
		if end == 0 && !inKey && f.key != "" {
			text, floor, inKey = f.key, 0, true
			end = (^letter).back(text, len(text), 0)
		}
		if i = wordStart(text, end, floor); i == end {
			break
		}
		w := text[min(afterEscape(text, i), end):end]
		var kind kindSet
		adjacent := nearest
		switch meaningOf(w) {
		case filler:
			continue
		case link:
			linked = !inKey
			nearest = nearest && !inKey // called_at
			continue
		case phoneNoun:
			kind = phones
		case phoneVerb:
			if !inKey {
				kind = phones
			}
		case messaging:
			if linked {
				kind = phones
			}
		case place:
			if nearest && (inKey || at(text, end) == ':') {
				kind = phones
			}
		case cardNoun:
			kind = cards
		case ssnNoun:
			kind = ssns
		case otherNumber:
			// Under "ticket" may stand a ticket's number, or its text.
			c.unrelated = c.unrelated || nearest && !linked && (!inKey || classOf(f.text[:min(len(f.text), mostBytes)])&lower == 0)
		case nothing:
			if w == "" || nearest && len(w) == 2 && hasFold(w, 0, "id") && precededByOther(text, i) {
				continue
			}
		}
		if c.far |= kind; adjacent {
			c.near = kind
		}
		nearest = false
	}
	return c
}

// precededByOther lets "order id" read as "order", while "phone id" is no telephone number.
func precededByOther(text string, i int) bool {
	end := (^alnum).back(text, i, i-1)
	return meaningOf(text[wordStart(text, end, end-16):end]) == otherNumber
}

// wordStart finds the start of the word that ends at end, dividing camelCase.
func wordStart(text string, end, floor int) int {
	i := lower.back(text, end, floor)
	if i < end {
		return upper.back(text, i, max(i-1, floor))
	}
	return upper.back(text, i, floor)
}

// labelAfter recognises the "fax" or "(office)" that signatures put after a number, last on its line.
func labelAfter(text string, end int) bool {
	start := end
	for start < end+3 && oneOf(at(text, start), " -(") {
		start++
	}
	stop := letter.skip(text, start)
	if start == end || at(text, stop) == ':' || at(text, stop) == ' ' && letter.has(at(text, stop+1)) {
		return false
	}
	m := meaningOf(text[start:stop])
	return m == phoneNoun || m == place
}

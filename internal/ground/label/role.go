package label

import "strings"

// A role is what a key does in its record, if it says little by itself.
type role uint8

const (
	carrier role = 1 << iota // holds the value that a sibling or an outer key names
	wrapper                  // holds the value that an outer key names
	tag                      // holds the name of a sibling
	part                     // names a part of what an outer key names
)

// fold copies the letters of a key's local name to buf, in lower case. A long key is cut.
func fold(buf *[24]byte, key string) []byte {
	n := 0
	for i := range len(key) {
		switch c := key[i]; {
		case c == ':':
			n = 0
		case n == len(buf):
			return buf[:]
		case isLetter(c) || c >= 0x80:
			buf[n], n = c|0x20, n+1
		}
	}
	return buf[:n]
}

func roleOf(key string) role {
	var buf [24]byte
	switch string(fold(&buf, key)) {
	case "", "value", "values", "val", "text", "content", "answer", "stringvalue", "valuestring", "numbervalue", "intvalue",
		"parametervalue", "attributevalue", "fieldvalue", "propertyvalue", "currentvalue", "newvalue", "oldvalue",
		"old", "new", "current", "previous", "before", "after":
		return carrier
	case "data", "raw", "formatted", "plain", "plaintext", "s", "n", "string", "item", "items", "entry", "li", "span", "b", "strong",
		"primary", "secondary", "attributes", "fields", "properties", "details", "othr":
		return wrapper
	case "key", "label", "field", "fieldname", "type", "kind", "system", "question", "title", "header", "attribute", "property", "setting",
		"parameter", "parameterkey", "parametername", "attributename", "propertyname", "variable", "column", "id":
		return tag
	case "name":
		return tag | part
	case "nm", "number", "no", "num", "code", "first", "last", "middle", "given", "family", "full", "display", "displayname", "line", "lines",
		"date", "day", "month", "year", "exp", "expiry", "expires", "expiration", "expirydate", "expirationdate",
		"expmonth", "expyear", "expirymonth", "expiryyear", "expirationmonth", "expirationyear", "securitycode", "home", "work":
		return part
	}
	return 0
}

// subject guesses from a record's keys what it describes.
func subject(members []Field) (found string) {
	var buf [24]byte
	for _, m := range members {
		switch key := fold(&buf, m.Key); string(key) {
		case "cvv", "cvc", "pan", "card", "cardnumber", "cardno", "ccnumber", "creditcard", "creditcardnumber":
			return "card"
		case "dob", "dateofbirth", "birthdate", "birthday", "born", "ssn", "gender", "salary":
			found = "person"
		case "email", "emailaddress", "phone", "phonenumber", "mobile":
			if found != "person" {
				found = "contact"
			}
		case "sku", "unitprice", "mimetype":
			if found == "" || found == "priced" {
				found = "product"
			}
		case "price", "quantity", "qty", "stock", "instock":
			if found == "" {
				found = "priced" // a product, or a booking
			}
		}
	}
	return found
}

// isHeading reports whether text can be a column's or a form's caption.
func isHeading(text string) bool {
	if text == "" || len(text) > maxKey || !isLetter(text[0]) && text[0] < 0x80 && text[0] != '_' || strings.Count(text, " ") > 5 {
		return false
	}
	for i := range len(text) {
		if c := text[i]; !inName(c) && !strings.ContainsRune(" /#()'&?", rune(c)) {
			return false
		}
	}
	return true
}

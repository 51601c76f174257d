package redact

import (
	"slices"
	"strings"
)

// A topic is what a label says of its value.
type topic uint8

const (
	noTopic topic = iota
	aboutNumber
	aboutName      // a person's name
	aboutSomeone   // a person, or a firm: "customer"
	aboutAnyName   // "name", "from"
	aboutUser      // a name, or a handle
	aboutThing     // no person: "product", "city"
	aboutPriced    // the name of a product, or of whoever booked something
	aboutStreet    // a line of an address
	aboutAddress   // a postal address, or another sort
	aboutPostcode  // or a house's number
	aboutBirth     // the date
	aboutBirthPart // its day, month or year
	aboutBank
	aboutAccount // at a bank, or elsewhere
	aboutCardCode
	aboutCard // its number, whatever the check digit: only a question says so
	aboutPIN  // likewise, since a pin is also a part of a circuit or a map
	aboutExpiry
	aboutCookie
	aboutLogin // user:password
)

// A sense is what one word of a label means.
type sense uint8

const (
	noSense sense = iota
	nameWord
	namePart
	roleWord
	partyWord
	thingWord
	addressWord
	virtualWord
	lineWord
	numberWord
	codeWord
	dateWord
	datePart
	birthWord
	bankWord
	accountWord
	expiryWord
)

var senses, topics = byWord(map[sense]string{
	nameWord: "name names nm",
	namePart: "first last middle given family full maiden legal preferred nick",
	roleWord: "person customer client patient employee applicant candidate tenant landlord borrower buyer guest passenger traveler traveller " +
		"student member holder cardholder accountholder policyholder beneficiary payee payer recipient sender claimant insured contact " +
		"author owner manager assignee reporter requester signatory signer spouse mother father guardian parent doctor physician driver " +
		"witness attendee attn attention subscriber resident caller kin dbtr cdtr debtor creditor",
	partyWord: "from to cc bcc by signature signed",
	thingWord: "product item company organization organisation org employer business brand make model manufacturer plan sku category " +
		"metadata department team project app application service file filename path folder host hostname server cluster database table column " +
		"repo repository branch package module class function method tool city town state county country region province currency " +
		"language color colour status type kind font theme carrier store hotel school university medication drug bank twn ctry",
	addressWord: "address addresses addr adr adresse anschrift direccion indirizzo",
	virtualWord: "ip email mac wallet contract server remote local bind listen memory base web host network net start end return virtual",
	lineWord:    "line lines",
	numberWord:  "number numbers no num nr nbr nb",
	codeWord:    "code cd",
	dateWord:    "date dt",
	datePart:    "day month year mm yy yyyy",
	birthWord:   "birth dob born birthday birthdate dateofbirth",
	bankWord:    "routing aba bsb transit sort checking savings clabe",
	accountWord: "account accounts acct acc",
	expiryWord:  "exp expiry expires expiration thru",
}), byWord(map[topic]string{
	aboutName: "firstname lastname middlename fullname givenname familyname surname forename forenames fname lname cardholder " +
		"customername vorname nachname prenom apellido apellidos cognome",
	aboutStreet:   "street streetaddress addressline strasse",
	aboutPostcode: "zip zipcode postcode postalcode plz eircode postleitzahl",
	aboutBirth:    "dob born bday birthday birthdate dateofbirth geburtsdatum naissance nacimiento",
	aboutBank:     "routing aba bsb sortcode routingnumber accountnumber accountno bankaccount kontonummer konto blz bankleitzahl bban clabe",
	aboutCardCode: "cvv cvc csc cvn cv",
	aboutCookie:   "cookie cookies",
	aboutUser:     "user username login handle",
})

func byWord[T comparable](lists map[T]string) map[string]T {
	all := map[string]T{}
	for meaning, words := range lists {
		for w := range strings.FieldsSeq(words) {
			all[w] = meaning
		}
	}
	return all
}

// lookUp finds a word in any case.
func lookUp[T any](in map[string]T, w string) (found T) {
	var buf [20]byte
	if len(w) > len(buf) {
		return found
	}
	for i := range len(w) {
		if buf[i] = w[i]; upper.has(w[i]) {
			buf[i] |= 0x20
		}
	}
	return in[string(buf[:len(w)])]
}

// lastWords returns the words of a label, the last first. A hint in brackets, as in "DOB (DD/MM)", is left out.
func lastWords(label string) (words [4]string) {
	if open := strings.LastIndexByte(label, '('); open > 0 && strings.HasSuffix(label, ")") {
		label = label[:open]
	}
	for end, n := len(label), 0; n < len(words) && end > 0; {
		end = (^letter).back(label, end, 0)
		start := wordStart(label, end, 0)
		if w := label[start:end]; w != "s" && !strings.EqualFold(w, "of") {
			words[n], n = w, n+1
		}
		end = start
	}
	return words
}

func topicOf(label string) topic {
	if label == "u" || label == "-u" || label == "--user" {
		return aboutLogin
	}
	if strings.HasSuffix(label, "traße") {
		return aboutStreet
	}
	w := lastWords(label)
	if t := lookUp(topics, w[0]); t != noTopic {
		return t
	}
	last := lookUp(senses, w[0])
	if last == noSense && len(w[0]) > len("card") { // as most labels are
		return numberTopic(w)
	}
	before, further := lookUp(senses, w[1]), lookUp(senses, w[2])
	is := func(i int, word string) bool { return strings.EqualFold(w[i], word) }
	ofCard := meaningOf(w[1]) == cardNoun || meaningOf(w[2]) == cardNoun || meaningOf(w[3]) == cardNoun
	switch {
	case last == nameWord && (is(1, "strt") || is(1, "street") || is(1, "bldg") || is(1, "building")):
		return aboutStreet
	case last == accountWord && lookUp(otherAccounts, w[1]), before == accountWord && lookUp(otherAccounts, w[2]):
		return noTopic
	case last == nameWord:
		return nameTopic(w, before, further)
	case last == birthWord && before == datePart, last == datePart && (before == birthWord || before == dateWord && further == birthWord):
		return aboutBirthPart
	case last == birthWord && before == dateWord, last == dateWord && before == birthWord, is(0, "b") && is(1, "o") && is(2, "d"):
		return aboutBirth
	case last == namePart && (before == nameWord || further == nameWord), is(0, "card") && is(1, "on") && further == nameWord:
		return aboutName
	case last == namePart && before == roleWord && (is(0, "first") || is(0, "last") || is(0, "given")):
		return aboutName
	case last == lineWord && (before == addressWord || further == addressWord || is(1, "street")), last == addressWord && is(1, "street"):
		return aboutStreet
	case last == addressWord && (before != virtualWord || is(1, "return")), last == lineWord && w[1] == "" && digit.has(at(label, len(label)-1)):
		return aboutAddress
	case last == codeWord && (is(1, "post") || is(1, "postal") || is(1, "pst") || is(1, "zip")), is(0, "bx") && is(1, "pst"),
		last == numberWord && (is(1, "house") || is(1, "street") || is(1, "bldg") || is(1, "building")):
		return aboutPostcode
	case (last == numberWord || last == codeWord) && (before == bankWord || before == accountWord && last == numberWord || is(1, "bank")),
		last == accountWord && (before == bankWord || is(1, "bank")):
		return aboutBank
	case last == accountWord:
		return aboutAccount
	case last == codeWord && (is(1, "security") || ofCard && is(1, "verification") || meaningOf(w[1]) == cardNoun), is(0, "pin") && ofCard:
		return aboutCardCode
	case last == expiryWord && ofCard, before == expiryWord && (last == datePart || last == dateWord && ofCard), last == datePart && ofCard:
		return aboutExpiry
	case last == roleWord:
		return aboutSomeone
	case last == partyWord:
		return aboutAnyName
	case last == thingWord:
		return aboutThing
	}
	return numberTopic(w)
}

func numberTopic(w [4]string) topic {
	for _, word := range w {
		if m := meaningOf(word); m == phoneNoun || m == cardNoun || m == ssnNoun {
			return aboutNumber
		}
	}
	return noTopic
}

func nameTopic(w [4]string, before, further sense) topic {
	if w[1] == "priced" && further == roleWord {
		before, w[1] = further, w[2]
	}
	switch {
	case before == thingWord, further == thingWord && (before == noSense || strings.EqualFold(w[1], "full") || strings.EqualFold(w[1], "legal")):
		return aboutThing
	case before == namePart, before == birthWord, before == roleWord && !strings.EqualFold(w[1], "contact") && !strings.EqualFold(w[1], "parent") &&
		!strings.EqualFold(w[1], "driver") && !strings.EqualFold(w[1], "member") && !strings.EqualFold(w[1], "client"), meaningOf(w[1]) == cardNoun:
		return aboutName
	case before == roleWord, further == roleWord, slices.ContainsFunc(w[1:3], isPostal):
		return aboutSomeone
	case w[1] == "priced":
		return aboutPriced
	}
	return aboutAnyName
}

func isPostal(word string) bool {
	return strings.EqualFold(word, "billing") || strings.EqualFold(word, "shipping")
}

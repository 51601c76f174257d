package person

// least is the lowest score for a word whose neighbours make it a name, whatever its other uses.
func (w *window) least(text string, i int) int {
	const none = -1 << 20
	if t := &w.tokens[i]; t.line&source != 0 || !t.nameLike() {
		return none
	}
	pp, p, t, n, nn := &w.tokens[i-2], &w.tokens[i-1], &w.tokens[i], &w.tokens[i+1], &w.tokens[i+2]
	const commaSpace = ','<<8 | ' '
	full := func(before, given, surname, after *token) bool {
		return surname.gap == space && given.pairs(surname, 3) && given.entry&Place == 0 && given.entry.group() == 0 && !before.locates(text) &&
			(given.shape == title || text[before.start:before.end] == "TO" || text[before.start:before.end] == "FROM") && // on a bank statement
			(after.gap != space || after.shape != title) && (given.gap != space || before.shape != title || before.entry.group() == Function)
	}
	switch {
	case t.shape != initial && (t.gap == space || t.gap == dotSpace) && p.isHonorific(text), t.gap == space && p.shape == initial && pp.isHonorific(text):
		return certain + 1
	case full(p, t, n, nn), full(pp, p, t, n): // "Grace Park"
		return named + 1
	case p.entry.group() == Greeting && p.shape == title && t.shape == title && (t.entry.Level(First) > 1 || t.entry&(Common|Place|Brand) == 0 && t.entry.group() == 0) &&
		(n.gap != space || n.shape == edge) && t.entry.group() != Calendar:
		return named + 1 // "Hi Hope,"
	case n.gap == '/' && onTicket(text, t, n, nn), t.gap == '/' && onTicket(text, p, t, n):
		return certain + 1
	case n.gap == commaSpace && (nn.gap != space || nn.shape <= lower) && t.isSurnameOf(n):
		return named + 1
	}
	return none
}

// isSurnameOf reports whether t and n, with a comma between them, read as "Raman, Priya" or "SMITH, John".
func (t *token) isSurnameOf(n *token) bool {
	e := t.entry
	switch {
	case n.shape != title || n.entry.Level(First) < 2 || n.entry.group() != 0 || e.group() != 0:
		return false
	case t.shape == capitals:
		return e.Level(Last) > 1
	}
	return t.shape == title && n.entry&(Common|Place) == 0 && e&(Place|Brand) == 0 && (e&Common == 0 || e.Level(Last) == 3)
}

// onTicket reports whether two words with a slash between them read as an airline's "SMITH/JOHN" or "SATO/YUKI MS".
func onTicket(text string, surname, given, after *token) bool {
	titled := after.gap == space && (after.isHonorific(text) || text[after.start:after.end] == "MS")
	return surname.shape == capitals && given.shape == capitals && (titled || given.pairs(surname, 2) && (given.entry|surname.entry)&Place == 0 && given.entry.group() == 0 && given.end-given.start > 3)
}

func (t *token) isHonorific(text string) bool {
	switch text[t.start:t.end] {
	case "Mr", "Mrs", "Ms", "Mx", "Miss", "Dr", "MR", "MRS", "MISS", "MSTR", "Herr", "Frau", "Mme":
		return true
	}
	return false
}

// locates reports whether a name after t is more likely a place's or a thing's.
func (t *token) locates(text string) bool {
	switch text[t.start:t.end] {
	case "at", "in", "near", "the", "The", "a":
		return true
	}
	return false
}

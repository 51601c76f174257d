package redact

import "testing"

func TestEmails(t *testing.T) {
	expect(t, newScanner(t, Options{}), "",
		"Write to «EMAIL:ada.l+shop@mail.example.co.uk».", "<«EMAIL:o'brien@example.com»>", "'«EMAIL:ada@example.com»'",
		`{"«EMAIL:ada@example.com»":{"to":"«EMAIL:bob@example.com»"}}`, "550 no such user «EMAIL:ada@example.com»: rejected",
		`one\n«EMAIL:ada@example.com»\ntwo`, `\u003c«EMAIL:ada@example.com»\u003e`, "mailto:«EMAIL:ada@example.com»?subject=x",
		"https://example.com/u?q=to%20«EMAIL:ada%2Bx%40example.com»&x=1", "https://example.com/users/«EMAIL:ada@example.com»",
		"🎉«EMAIL:josé@exämple.de»", "请发送到«EMAIL:ada@example.com»谢谢", "«EMAIL:ada@corp.internal»--or not",
		"smtp://«EMAIL:ada@example.com»:«PASSWORD:hunter2»@mail.example.com", "ada@localhost", "3@4.50",
	)
}

func TestPhones(t *testing.T) {
	expect(t, newScanner(t, Options{}), "",
		"«PHONE:+14155552671»", "«PHONE:+44 (0)20 7946 0958».", "«PHONE:(+49) 30 901820»", "«PHONE:+33\u00a06\u00a012\u00a034\u00a056\u00a078»",
		"«PHONE:+1 415 555 2671» 24 hours", "«PHONE:(415) 555-2671»", "(«PHONE:415-555-2671»)", "«PHONE:1-800-555-0199»",
		"«PHONE:415.555.2671 ext. 12»", "room 12 «PHONE:415-555-2671»", "«PHONE:020 7946 0958»", "«PHONE:(02) 5550 1234»",
		"Tel.«PHONE:4155552671»", "my phone number is «PHONE:4155552671»", "call «PHONE:555-0199» 10 times",
		"text me at «PHONE:415 555 2671» 5pm", "Phone: «PHONE:555 0199», «PHONE:555 0198» or «PHONE:555 0197»",
		"«PHONE:555 0199» (fax)", "Office: «PHONE:555 0199»", `a\n«PHONE:415-555-2671»`,
		"4155552671", "555 0199", "the office sold 5550199 units", "1234567 mobile users",
	)
}

func TestCards(t *testing.T) {
	expect(t, newScanner(t, Options{}), "",
		"«CARD:4111111111111111»", "«CARD:4111 1111 1111 1111» 123", "«CARD:5555-5555-5555-4444» «CARD:12/30»", "«CARD:3782 822463 10005».",
		"«CARD:4111 1111 1111 1111» «CARD:5555 5555 5555 4444»", "2024 «CARD:4111 1111 1111 1111»",
		"7,«CARD:378282246310005»,x", "qty 2 «CARD:4111111111111111»", "/cards/«CARD:6011111111111117»", "card «CARD:4222222222222»",
		"refund the order to «CARD:4111111111111111»", "4222222222222", "card 4111111111111112", "x4111111111111111", "41111111111111110000",
	)
}

func TestIBANs(t *testing.T) {
	expect(t, newScanner(t, Options{}), "",
		"«IBAN:GB82WEST12345698765432»", "to «IBAN:DE89 3704 0044 0532 0130 00» BIC X", "«IBAN:gb82west12345698765432».",
		"«IBAN:FR14 2004 1010 0505 0001 3M02 606»", "«IBAN:NO9386011117947»", "GB82WEST12345698765433", "GB82WEST123456987654321",
	)
}

func TestSSNs(t *testing.T) {
	expect(t, newScanner(t, Options{}), "",
		"«SSN:123-45-6789»", "SSN «SSN:123456789»", "social security no. «SSN:123 45 6789»", "ITIN: «SSN:912-70-1234»",
		"123456789", "000-45-6789", "666-45-6789", "123-00-6789", "123-45-0000", "123-45-6789-1", "part 123-45-6789",
	)
}

func TestIPAddresses(t *testing.T) {
	expect(t, newScanner(t, Options{}), "", "192.0.2.1 2001:db8::1")
	expect(t, newScanner(t, Options{Personal: everything}), "",
		"from «IP:192.0.2.1».", "«IP:8.8.8.8»:53", "200 «IP:8.8.8.8» 53", "[«IP:2001:db8::1»]:443", "«IP:2001:db8:0:1:2:3:4:5»: refused", "«IP:::ffff:192.0.2.1»",
		"256.1.1.1", "1.2.3.4.5", "version 1.2.3.4", "v1.2.3.4", "10:30:00", "std::vector", "00:1a:2b:3c:4d:5e", "a[1::2]",
	)
}

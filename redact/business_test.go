package redact

import (
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/label"
)

func TestNames(t *testing.T) {
	s := newScanner(t, Options{})
	expect(t, s, "",
		"I am «PERSON:Marta Okonkwo», born «BIRTH_DATE:14 March 1981», of «ADDRESS:27 Alder Road, Leeds LS6 2QT». Sort code «BANK:20-45-77», account «BANK:43817206».",
		"Hi «PERSON:Priya»,\n\nthe parcel is late.\n\nThanks,\n«PERSON:Tom»", "Please ask Dr. «PERSON:Siobhan O'Brien» or «PERSON:Jean-Luc de la Tour».",
		"«PERSON:Éva Kovács»'s order is late", "my name is «PERSON:john smith»", "«PERSON:Dana K. McAllister» signed. Ring «PERSON:McAllister» back.",
		`one\nDear «PERSON:Marta»,\ntwo`, "From: \"«PERSON:Okonkwo, Marta»\" <«EMAIL:m@example.com»>\nSubject: Blue Teapot",
		"To: «PERSON:Wei Zhang» <«EMAIL:w@example.com»>, «PERSON:Summer Banks» <«EMAIL:s@example.com»>", "Patient name: «PERSON:Hope Winter», DOB: «BIRTH_DATE:03/14/81»",
		"ask @marta or @MartaOkonkwo", "Will you mark the bill as paid in May?", "The Acme Widget Pro ships from London on Monday.",
		"We moved from Jenkins to GitHub Actions, and pay with Stripe.", "See marta_report.pdf and src/john/main.go", "func (s *Server) Grant(mark int) error {",
		"2024-01-15 10:30:00 INFO Starting Kafka consumer on host web-1", "Invoice from Northwind Traders Ltd for a Blue Teapot", "Dear Customer,", "Echo: hi", "I await your reply, and so does «PERSON:Priya».",
		`{"row_id":1,"bank_ref":"a","memo":"Payment to «PERSON:MARIA SANTOS»","meta":{"some_note":"call «PERSON:Priya» back"}}`,
		"Regards,\n\t«PERSON:Zbyszko Qwarg»", "type T struct {\n\tLen  Timeval\n}", "Name: [Your Name]",
		`{"customer":"«PERSON:Grace Park»"}`, "Customer,Total\n«PERSON:Grace Park»,4\n«PERSON:Summer Rose Day»,1\nBlue Ocean Logistics,3",
		"09:12, «PERSON:Raman, Priya» <«EMAIL:p@example.com»> wrote:", "Contact «PERSON:Stone, Amelia J.» <«EMAIL:a@example.com»> or Billing Team <«EMAIL:b@example.com»>",
		"From: «PERSON:Park, Grace» [mailto:«EMAIL:g@example.com»]\nTo: «PERSON:Young, Will»; «PERSON:Day, Joy»", "Name on card: «PERSON:G PARK»",
		"PAY 20 «PERSON:Grace Park»; mail it", "PAYMENT TO «PERSON:GRACE PARK» REF RENT", "We met at Victoria Park.",
		"The claim from «PERSON:Subramanian» is late.", "Assigned to «PERSON:Wojciech».", "Hi «PERSON:Tigist», it came.", "The parcel is in Zandvoort.",
		"<dom-module>\n<ul>\n\n<li>Ask «PERSON:Marta Okonkwo»\n\t</li>\n</ul>\n</dom-module><dom-module>",
		"strictly comparable.\n\t</li>\n\n\t<li>\n\tString types are comparable.", "Ask <«PERSON:marta okonkwo»> today", "Hi «PERSON:Graziella», it came.",
		"My name is «PERSON:Park Ji-hoon».", "a «PERSON:Marta Okonkwo»-style note", `{"passenger_name":"«PERSON:SATO/YUKI»"}`, "1.«PERSON:SMITH»/«PERSON:JOHN» MR", "TCP/IP and READ/WRITE",
		`{"billing_details":{"name":"«PERSON:山田 太郎»"}}`, `{"shipping":{"name":"Express"}}`, `{"lastName":"Last name"}`,
		"Dear Mr «PERSON:Park»,", "Hi «PERSON:Hope», it came.",
		"The claimant is «PERSON:SMITH», «PERSON:John».", "In London, «PERSON:Priya» said so.", "first,last,born\n«PERSON:Holly»,«PERSON:Green»,«BIRTH_DATE:1984-09-30»",
		`{"name":"Victoria Sponge","price":4}`, `{"name":"«PERSON:Grace Park»","price":4}`, `{"name":"«PERSON:Priya Cable»","price":4}`,
	)
	for key, cases := range map[string][]string{
		"first_name":    {"«PERSON:Will»", "«PERSON:May»", "«PERSON:xiaoling»", "«PERSON:Иван»", "N/A", "string", "Unknown"},
		"customerName":  {"«PERSON:李明»", "«PERSON:Zbyszko Qwarg»", "Acme Trading Ltd"},
		"name":          {"«PERSON:Marta Okonkwo»", "Blue Teapot", "get_weather", "refund", "Standard Plan", "茶壶"},
		"product_name":  {"Billy", "Earl Grey"},
		"city":          {"Charlotte"},
		"company":       {"Morgan Stanley"},
		"username":      {"marta"},
		"status":        {"Pending"},
		"contact.first": {"Tuesday"},
	} {
		expect(t, s, key, cases...)
	}
	expect(t, s.WithoutNames(), "first_name", "Marta")
	expect(t, newScanner(t, Options{Allow: []string{"Marta Okonkwo"}}), "", "Ask Marta Okonkwo or «PERSON:John Smith».")
}

func TestAddresses(t *testing.T) {
	s := newScanner(t, Options{})
	expect(t, s, "",
		"Ship to «ADDRESS:1600 N Pennsylvania Ave NW, Apt. 4B, Washington, DC 20500-0003» today", "«ADDRESS:Flat 2, 14a St. John's Street, Oxford». It is late.",
		"«ADDRESS:350 5th Avenue\nSuite 300\nNew York, NY 10118»\nPhone: none", "i live at «ADDRESS:27 alder road» now", "at «ADDRESS:9 Willow Close».",
		"«ADDRESS:12 rue de la Paix, 75002 Paris»", "«ADDRESS:Hauptstraße 5, 10115 Berlin»", "«ADDRESS:Berliner Str. 12a»", "«ADDRESS:Calle Mayor, 5»",
		"«ADDRESS:Via Roma 12, 20121 Milano»", "«ADDRESS:Keizersgracht 123, 1015 CJ Amsterdam»", "«ADDRESS:Dlouhá 12, 110 00 Praha»",
		"«ADDRESS:PO Box 123, Springfield, IL 62704»", "my postcode is «ADDRESS:LS6 2QT»", "«ADDRESS:Springfield, IL 62704»", "My address is «ADDRESS:4 Larkspur»",
		"> «ADDRESS:Dlouhá 12\n> Apt. 4\n> 602 00 Brno»",
		"«ADDRESS:Flat 4B, Rosewood Court, 118 Kingsland Road, London E2 8DP»", "«ADDRESS:2nd Floor, Kings House, 10 High Street, Leeds»",
		"Bill to:\n«PERSON:Margaret O'Sullivan»\n«ADDRESS:14 Harbour View\nKinsale, Co. Cork\nP17 XY12»", "Ship to:\n«ADDRESS:14 Harbour View»",
		"It is «ADDRESS:The Old Rectory, Church Lane, Ely CB7 4AA».", "«ADDRESS:Rose Cottage\nMill Lane\nNorfolk\nNR21 0AA»", "at «ADDRESS:27 Alder\nRoad, Leeds».",
		"My postcode is «ADDRESS:CB7 4AA».", "postcode changed from «ADDRESS:cb74aa» to «ADDRESS:e1 6aa»", "zip code is «ADDRESS:94110»", "00 A1B 2CD 3EF",
		"addr1,postcode\n«ADDRESS:Rose Cottage»,«ADDRESS:CB7 4AA»",
		"a 500 GB Hard Drive", "2 Flash Drives", "5 Key Points", "3 days on the road", "it is a 10 minute drive", "an M2 8GB laptop", "Windows 11, Office 2021",
		"Chapter 5 Summary", "Step 2 Open Settings, Level 3", "in 2024 Annual Report", "address: 0x7ffe1234", "sent via Stripe 3 times", "address = host + port",
	)
	for key, cases := range map[string][]string{
		"address":          {"«ADDRESS:Rose Cottage, Little Snoring»", "«ADDRESS:東京都 千代田区 1-1»", "10.0.0.1:80", "localhost", "unknown"},
		"shipping_address": {"«ADDRESS:Am Markt 3»"},
		"address.line2":    {"«ADDRESS:Back door»"},
		"postal_code":      {"«ADDRESS:94110»"},
		"ip_address":       {"host 1"},
	} {
		expect(t, s, key, cases...)
	}
}

func TestBirthDates(t *testing.T) {
	s := newScanner(t, Options{})
	expect(t, s, "",
		"born on «BIRTH_DATE:March 14th, 1981».", "**Date of Birth:** «BIRTH_DATE:1981-03-14»", "D.O.B. «BIRTH_DATE:14.03.81»", "DOB (DD/MM/YYYY): «BIRTH_DATE:14/03/1981»",
		"born in Leeds on the «BIRTH_DATE:14th of March 1981»", "my birthday is «BIRTH_DATE:14 March»", "«BIRTH_DATE:14-Mar-1981» (DOB)", "dob=«BIRTH_DATE:19810314»&x=1",
		"DOB should be «BIRTH_DATE:14/07/1982», not «BIRTH_DATE:17/04/1982»", "born on the «BIRTH_DATE:twenty-third of May '79»", "born «BIRTH_DATE:14 March\n1981»",
		"DOB «BIRTH_DATE:14/07/1982», admitted 01/02/2024",
		"ordered on 14 March 1981", "born in 1981", "Adobe 2024-01-15", "She gave birth. On 14 March 2024 she left.",
	)
	expect(t, s, "dateOfBirth", "«BIRTH_DATE:1981-03-14»T00:00:00Z", "«BIRTH_DATE:353376000»", "unknown")
	expect(t, s, "dob.year", "«BIRTH_DATE:1981»")
	expect(t, s, "created", "1981-03-14")
}

func TestBankDetails(t *testing.T) {
	s := newScanner(t, Options{})
	expect(t, s, "",
		"routing number «BANK:021000021», acct. no. «BANK:0012 3456 78»", "BSB «BANK:062-000» a/c «BANK:12345678»", "pay «BANK:20-45-77» «BANK:43817206»",
		"my account number is «BANK:438172»", "sort code «BANK:20 45 77»", "sort «BANK:20-45-77»", "account 1234", "the account 2024-01-15", "in my account is the 12000000 we agreed",
		"account 12345678.50", "AWS account 123456789012", "account_id=12345678", "accounting 12345678",
		"My account number has changed from «BANK:70872490» to «BANK:11223344».", "Konto «BANK:532013000», BLZ «BANK:37040044»",
		"sort code and account number are «BANK:204577» and «BANK:43817206»", `{"gl_account":"61002000"}`, "ledger account number 61002000", "Account code: 61002000",
	)
	expect(t, s, "accountNumber", "«BANK:43817206»")
	expect(t, s, "sort_code", "«BANK:204577»")
}

func TestCardExpiryAndCode(t *testing.T) {
	s := newScanner(t, Options{})
	const card = "«CARD:4111 1111 1111 1111»"
	expect(t, s, "",
		card+", exp «CARD:04/29», CVV «CARD:737»", card+" «CARD:04/2029» «CARD:737»", card+"\nExpiry date: «CARD:04 / 29»\nSecurity code: «CARD:7373»",
		"my Visa expires «CARD:April 2029», and the cvc2 is «CARD:737»", `{"number":"`+card+`","exp_month":«CARD:4»,"exp_year":«CARD:2029»,"cvc":"«CARD:737»"}`,
		`{"card":{"expiry":"«CARD:0429»"}}`, "the offer expires 12/25", card+" 04/12/2024", `{"token":"x","expires":"1647725122"}`, "verification code 1234",
		"Security code (3 digits on back): «CARD:737»", card+" CV2 «CARD:737»", "The CVV number on the card is «CARD:737».",
	)
}

func TestPhoneForms(t *testing.T) {
	expect(t, newScanner(t, Options{}), "",
		"Vous pouvez me joindre au «PHONE:06 12 34 56 78» demain.", "«PHONE:01.42.68.53.00»", "Llámame al «PHONE:612 345 678»", "chiamami al «PHONE:333 123 4567»",
		"3-digit security number: «CARD:737»", "My card PIN is «CARD:4821»", "«PHONE:415‑555‑2671»", "«PHONE:(415) 555–2671»",
		"«PHONE:+33\u20096\u200912\u200934\u200956\u200978»", "«SSN:536‑90‑4399»", "«CARD:4111‑1111‑1111‑1111»", "4f 06 12 34 56 78 a0", "2019–2024",
	)
}

func TestStructureGivesLabels(t *testing.T) {
	const ssn, phone, password = "«SSN:536904399»", "«PHONE:4155552671»", "«PASSWORD:swordfish»"
	s := newScanner(t, Options{})
	expect(t, s, "",
		"id,ssn,phone,total\n1,"+ssn+","+phone+",536904398\n2,,"+phone+",7\n",
		"\ufeff\"Note\";\"SSN\"\r\n\"a;\nb\";\""+ssn+"\"\r\n", "ssn\tcount\n"+ssn+"\t536904398", "ssn\n"+ssn+"\n"+ssn,
		"Here:\n\n| Last name | SSN | Qty |\n|---|---|---|\n| «PERSON:Winter» | "+ssn+" | 536904398 |\n", "| Field | Value |\n|--|--|\n| Phone | "+phone+" |\n| Count | 4155552672 |",
		" id |    ssn\n----+-----------\n  1 | "+ssn+"\n(1 row)", "ID   PHONE        SSN\n1    "+phone+"   "+ssn+"\n2                 "+ssn,
		"<table><tr><th>Qty</th><th>SSN</th></tr><tr><td>5</td><td><b>"+ssn+"</b></td></tr></table>",
		`{"ssn": {"type": "us", "checked": 1, "value": "`+ssn+`"}}`, `{'phones': ['`+phone+`', 7, '`+phone+`']}`,
		`[{"name": "DB_PASSWORD", "value": "`+password+`"}, {"name": "REGION", "value": "eu-west-1"}]`, `{"value":"`+password+`","key":"password"}`,
		"INSERT INTO people (ssn, phone, n) VALUES ('"+ssn+"'::text, "+phone+", 536904398);", "insert into users (name, password) values ($1, crypt($2, 'x')), (NULL, NULL)",
		"-- people\nINSERT INTO `t` (`note`,\n `made`, `last_name`, `password`) VALUES\n('it''s (a, b', now(), '«PERSON:Winter»', '"+password+"'),\n('it\\'s', 1, NULL, '"+password+"');",
		`{"field":"ssn","old":"`+ssn+`","new":"«SSN:536904398»"}`, `{"setting":"password","before":"`+password+`","after":"«PASSWORD:haddock»"}`,
		`{"columns":["n","ssn"],"rows":[[5,`+ssn+`]]}`, `[["n","ssn"],[5,`+ssn+`]]`, `["psql","--password","`+password+`"]`,
		`{"body":"n,ssn\n5,`+ssn+`\n"}`, `{"body":"[{\"name\":\"DB_PASSWORD\",\"value\":\"`+password+`\"}]"}`,
		"env:\n- name: DB_PASSWORD\n  value: "+password+"\n- name: REGION\n  value: eu-west-1\n", "ssn:\n  checked: 1\n  value: "+ssn+"\ncount: 536904398",
		"phones:\n  - "+phone+"\n  - "+phone+"\nids:\n  - 4155552672", "customer:\n  name:\n    first: «PERSON:Summer»\nproduct:\n  name: Billy",
		`<field id="7" name="ssn">`+ssn+`</field>`, `<add key="DbPassword" value="`+password+`"/><add key="Region" value="eu-west-1"/>`,
		"<p><Name>DB_PASSWORD</Name><Value><![CDATA["+password+"]]></Value></p>", "<a:LastName>«PERSON:Winter»</a:LastName>",
		"n,phone,ssn,dob\r1,«PHONE:4155552671.0»,\"«SSN:536,904,399»\",«BIRTH_DATE:29659»\r2,,«SSN:5.36904399E+08»,",
		"INSERT INTO customers (first_name, last_name, dob, account_number, cvv) VALUES ('«PERSON:Holly»', '«PERSON:Green»', '«BIRTH_DATE:1984-09-30»', '«BANK:44556677»', '«CARD:908»'),\n('«PERSON:Sean»', '«PERSON:O''Brien»', DATE '«BIRTH_DATE:1980-01-02»', «BANK:44556678», NULL);",
		"insert into `users` (`made`,`password`,`ssn`)\nvalues (f(1, 2), '«PASSWORD:swordfish»', N'«SSN:536904399»'), (now(), ?, $2)",
		"INSERT INTO products (name, n) VALUES ('Earl Grey', 536904398)", "COPY public.people (made, dob) FROM stdin;\n2024-01-15\t«BIRTH_DATE:1984-09-30»\n\\.\n",
		`{"sql":"INSERT INTO \"people\" (\"last_name\")\nVALUES ('«PERSON:Green»')"}`, `{"cvv" => "«CARD:908»"}`,
		"postcode=«ADDRESS:NW1+6XE»&street=«ADDRESS:12+Baker+Street»", "a=1&customer%5Bfirst_name%5D=«PERSON:Will»",
		"GET /new?name=«PERSON:Amelia%20Stone»&dob=«BIRTH_DATE:14%2F07%2F1982»&q=blue+teapot&note=pay+«CARD:4111+1111+1111+1111»+now HTTP/1.1",
		"<PstlAdr><StrtNm>«ADDRESS:Rheinufer»</StrtNm><BldgNb>«ADDRESS:14a»</BldgNb><PstCd>«ADDRESS:50968»</PstCd><TwnNm>Köln</TwnNm></PstlAdr>",
		"Routing/account: «BANK:021000021» / «BANK:483920114»", "account «BANK:43817206» / 1250000 EUR", ":59:/«BANK:0123456789»\n:50K:/«BANK:12345678»",
		"Agent: Account number please\nCustomer: «BANK:12345678»",
		"<Dbtr><Nm>«PERSON:Grace Park»</Nm></Dbtr><DbtrAcct><Id><Othr><Id>«BANK:532013000»</Id></Othr></Id></DbtrAcct>",
		"name,value\nDB_PASSWORD,"+password+"\nREGION,eu-west-1", "user,password\nci,"+password,
		"Hi all, my password\nis broken, help", "f(user, password,\n\tother, thing,", `{"password":{"type":"string","description":"to sign in"}}`,
	)
	expect(t, s, "ssn", `{"n": 1, "value": `+ssn+`}`, `{"result": `+ssn+`}`)
	expect(t, s, "accounts", "«BANK:43817206»\n«BANK:55512399»", `[{"number":"«BANK:43817206»","cardPin":"«CARD:4821»"}]`)
}

func TestAQuestionLabelsItsAnswer(t *testing.T) {
	expect(t, newScanner(t, Options{}), "",
		"Q: What is your date of birth?\nA: «BIRTH_DATE:14/07/1982»", "Agent: and the CVV?\r\nCustomer: «CARD:737»\r\nAgent: How many?\r\nCustomer: 737",
		"[10:02] Agent: Please confirm your account number.\n\n[10:03] Caller: Yes, that's «BANK:70872490»", "Agent:\nPostcode?\nCaller:\n«ADDRESS:cb7 4aa»",
		"Agent: Your surname?\nCaller: «PERSON:Green».", "**Agent:** The best phone number for you?\n**Caller:** «PHONE:4155552671»",
		`[{"role":"assistant","content":"When were you born?"},{"role":"user","content":"«BIRTH_DATE:14/07/1982»"}]`,
		"Q: When did you order?\nA: 14/07/2024", "Q: Your account number?\nA: No, it's order 70872490", "Q: What is your name?\nA: Why do you need it?",
		"Q: What is your password?\nA: I forgot it", "Q: Which company?\nCustomer: I'm «PERSON:Priya» from Acme",
		"Q: What is your password?\nA: It's «PASSWORD:tq8Lm2vX»", "Q: And your PIN?\nA: «CARD:4711»",
		"Could you send me the wifi password?\nThanks,", "# need a password?\nimport base64", "print(\"Please enter your password\")\nsys.exit(1)",
		"Agent: Next is your account number. Can you read it out for me please?\nCaller: «BANK:43817206»",
	)
}

func TestAPromptLabelsItsAnswer(t *testing.T) {
	const list = "I'm sorry to hear that! Please send:\n\n1. Your name\n2. Your date of birth\n3. The account number\n\n" +
		"Once I have these I will look into the refund for you right away, and a colleague will check it before anything is paid. Thank you for your patience."
	for prompt, answers := range map[string][]string{
		"Date of birth":                      {"«BIRTH_DATE:14 March 1981»", " «BIRTH_DATE:14/03/81»\n", "Sorry, I was away. It is «BIRTH_DATE:1981-03-14».", "order 5512, «BIRTH_DATE:3/14/1981»"},
		list:                                 {"«PERSON:Green»\r\n«BIRTH_DATE:14.03.1981»\r\n«BANK:43817206»", "«BANK:43817206» «BIRTH_DATE:14/03/1981»", "«BIRTH_DATE:14/03/1981»,«BANK:43817206»", "Why?"},
		"Your SSN and phone number, please.": {"«SSN:536904399», «PHONE:4155552671»", "sure, «PHONE:(415) 5552671»"},
		"When does the card expire, and what is its CVV?": {"«CARD:04/29» and «CARD:737»"},
		"Enter your PIN:": {"«CARD:471108»", "12"},
		"Where do we send it? I need a street address.": {"«ADDRESS:27 Alder Rise»"},
		"Password:": {"«PASSWORD:tq8Lm2vX!»\n", "no idea"},
		"Please give me your current password so that I can log in.": {"«PASSWORD:summer2026»"},
		"I can help with your password. What is your user name?":     {"marta1988"},
		"Which account do you want to reset the password for?":       {"marta1988"},
		"What is your password? I will not store it.":                {"«PASSWORD:S@mple123»", "«PASSWORD:my-dog-99»", "It’s «PASSWORD:I<3cats».", "«EMAIL:m88@example.com»"},
		"To continue, enter the password for your account.":          {"«PASSWORD:M@rta88»"},
		"Enter your username, not your password.":                    {"marta1988"},
		"Which server rejects the password?":                         {"db-prod-01"},
		"I found your account number. What is the order number?":     {"43817206"},
		"We have your name on file. Shall I go ahead?":               {"Go ahead"},
		"Your PIN is locked. Which year did you join?":               {"2019"},
		"I could not find the account number. What is it?":           {"no.«BANK:43817206»", "the number is #«BANK:43817206»", "ORD-883012", strings.Repeat("é", 300) + "1"},
		"Your date of birth, sort code and account number?": {
			"1. «BIRTH_DATE:14/03/1985» 2. «BANK:20-45-77» 3. «BANK:43817206»", "1) «BIRTH_DATE:3. März 1985»\n2) «BANK:20 45 77» «BANK:43817206»",
			"«BIRTH_DATE:14 March 1985» «BANK:43817206»", "«BIRTH_DATE:14 03 1985» «BANK:204577» «BANK:43817206»",
		},
		"What's your full name?":                                  {"its «PERSON:Mark Hill»", "im «PERSON:priya raman»", "Hi «PERSON:Priya Raman», thanks", "«PERSON:mark hill»", "will do", "1. «PERSON:Grace Park»"},
		"Your account number and password, please.":               {"«BANK:43817206» «PASSWORD:Tulip2024»"},
		"What is your password? (It is not your PIN.)":            {"«PASSWORD:Tulip2024» i think", "«PASSWORD:Blue$kyRain»", "«PASSWORD:bluetulipz».", "forgotten", "Perfect!", "Yes, thanks", "I forgot it.\nThanks"},
		"Never share your PIN or CVV. How much was the payment?":  {"250", "1200"},
		"Date of birth (DDMMYY)":                                  {"«BIRTH_DATE:140385»"},
		"What's the best number to reach you on?":                 {"«PHONE:07700900123»"},
		"What is your address?":                                   {"«ADDRESS:14 the maltings leeds»", "«ADDRESS:Rose Cottage, Little Wenlock»", "I moved 2 years ago"},
		"Your card number, its expiry and the CVV?":               {"«CARD:4111 1111 1111 1112» «CARD:09/28» «CARD:737»"},
		"Your password has been changed.":                         {"ORD8830"},
		"Do you need a new password?":                             {"ORD8830"},
		"What can I help with?\n- Billing\n- Password help":       {"ORD8830"},
		"What's your date of birth, Mr. Smith? (e.g. 1 May 1990)": {"«BIRTH_DATE:14/07/1982»"},
		"What is the account no. on the statement?":               {"«BANK:123456 789012»"},
		"Please enter your PIN, we will never share it.":          {"«CARD:4711»"},
		"How many shall I send to your address?":                  {"2 boxes"},
		"What is your name?":                                      {"Sure,«PERSON:Green»", "Yes...«PERSON:Green»", "ok"},
		"When did you order? Is the spin cycle at 1200?":          {"14/03/2026", "1400"},
		"What is the order number?":                               {"43817206", "ORD-8830"},
	} {
		expect(t, newScanner(t, Options{}), label.Answering(prompt, "message"), answers...)
	}
	expect(t, newScanner(t, Options{}), label.Answering("Where do you live?", "city"), "Charlotte")
	expect(t, newScanner(t, Options{}), label.Answering("Who shall we call about this order?", ""), "«PHONE:415-555-2671»")
	expect(t, newScanner(t, Options{}), label.Answering("Date of birth?", "ticket"), "«BIRTH_DATE:14/03/1981»")
	expect(t, newScanner(t, Options{}), label.Answering("Your PIN and the amount?", ".amount"), "2500")
	expect(t, newScanner(t, Options{}), label.Answering("Your password?", ".user"), "marta1988")
	for prompt, answer := range map[string]string{
		"That didn't match. Could you re-enter it?": "«PASSWORD:marta1988»", "That didn't match. What is your username?": "marta1988", "Thanks again.": "marta1988",
	} {
		expect(t, newScanner(t, Options{}), label.Answering(label.Standing([]string{"Your password?", prompt}), ""), answer)
	}
	expect(t, newScanner(t, Options{}), label.Answering("And the other one?", "ssn"), "«SSN:536904399»")
	expect(t, newScanner(t, Options{Personal: []string{}}), label.Answering("Password?", ""), "«PASSWORD:tq8Lm2vX»")
}

func TestAThingsLabelDoesNotCoverASentence(t *testing.T) {
	expect(t, newScanner(t, Options{}), "ticket", "«PHONE:415-555-2671» rang about a refund", "415-555-2671")
	expect(t, newScanner(t, Options{}), "status", "Assigned to «PERSON:Marta Okonkwo»")
	expect(t, newScanner(t, Options{}), "", `{"item":"Gift for «PERSON:Marta Okonkwo»","product":"Laura Ashley"}`)
}

func TestWrappedNumbers(t *testing.T) {
	expect(t, newScanner(t, Options{}), "",
		"My card is «CARD:4111 1111\n1111 1111»", "> please charge «CARD:4111 1111 1111\r\n> 1111» today", "Visa «CARD:4111-1111-\n1111-1111»", "card «CARD:4111\r\n1111 1111 1111»",
		"IBAN «IBAN:GB29 NWBK 6016 1331\n9268 19»", "> > «IBAN:GB29 NWBK\r\n> > 6016 1331 9268 19» thanks", `{"body":"«IBAN:GB29 NWBK 6016\n1331 9268 19»"}`,
		"ring «PHONE:+44 20 7946\n0958»", "«PHONE:+45 12 34 56 78»\n2100 units", "4111 1111\n1111 1111\n", "Widget 4111 1111\n1111 1111 2222 3333", "card 4111 1111\n1111 1112",
	)
}

func TestLogins(t *testing.T) {
	const password = "«PASSWORD:swordfish»"
	id := random(letters+digits, 32)
	expect(t, newScanner(t, Options{}), "u", "ci:"+password, "https://example.com/a")
	expect(t, newScanner(t, Options{}), "",
		"machine api.example.com login ci password "+password, "machine api.example.com\n  login ci\n  password "+password+"\ndefault login x password "+password,
		"db.example.com:5432:shop:ci:"+password+"\n*:*:*:ci:«PASSWORD:a\\:b»", "curl -sS -u ci:"+password+" https://example.com", "curl https://example.com \\\n  --user 'ci:"+password+"'",
		`["curl","-u","ci:`+password+`"]`, "mysql -u root -p"+password+" shop", "sshpass -p "+password+" ssh -p 22 host",
		"Cookie: theme=dark; session=«SECRET:abc123»; x=«SECRET:"+id+"»", `{"Set-Cookie":["sid=«SECRET:`+id+`»; Path=/; HttpOnly"]}`, "curl -b 'sid=«SECRET:abc123»' x",
		"the machine password expired", "docker run -u 1000:1000 x", "curl -u ci:$TOKEN x", "main.go:1234:5:warning:unused", "2001:4860:abc:def:1",
		"https://example.com/users?$skiptoken="+id, `{"LockToken":"`+id+`","ClientToken":"`+id+`","taskToken":"`+id+`","clientRequestToken":"`+id+`"}`, "$deltatoken="+id,
		"unlock_token=«SECRET:"+id+"»", "CLIENT_TOKEN=«SECRET:"+id+"»",
	)
}

package redact

import "testing"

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
	)
}

func TestPhoneForms(t *testing.T) {
	expect(t, newScanner(t, Options{}), "",
		"Vous pouvez me joindre au «PHONE:06 12 34 56 78» demain.", "«PHONE:01.42.68.53.00»", "«PHONE:415‑555‑2671»", "«PHONE:(415) 555–2671»",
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
		"name,value\nDB_PASSWORD,"+password+"\nREGION,eu-west-1", "user,password\nci,"+password,
		"Hi all, my password\nis broken, help", "f(user, password,\n\tother, thing,", `{"password":{"type":"string","description":"to sign in"}}`,
	)
	expect(t, s, "ssn", `{"n": 1, "value": `+ssn+`}`)
}

func TestLogins(t *testing.T) {
	const password = "«PASSWORD:swordfish»"
	id := random(letters+digits, 32)
	expect(t, newScanner(t, Options{}), "",
		"machine api.example.com login ci password "+password, "machine api.example.com\n  login ci\n  password "+password+"\ndefault login x password "+password,
		"db.example.com:5432:shop:ci:"+password+"\n*:*:*:ci:«PASSWORD:a\\:b»", "curl -sS -u ci:"+password+" https://example.com", "curl https://example.com \\\n  --user 'ci:"+password+"'",
		`["curl","-u","ci:`+password+`"]`, "mysql -u root -p"+password+" shop", "sshpass -p "+password+" ssh -p 22 host",
		"Cookie: theme=dark; session=«SECRET:abc123»; x=«SECRET:"+id+"»", `{"Set-Cookie":["sid=«SECRET:`+id+`»; Path=/; HttpOnly"]}`, "curl -b 'sid=«SECRET:abc123»' x",
		"the machine password expired", "docker run -u 1000:1000 x", "curl -u ci:$TOKEN x", "main.go:1234:5:warning:unused", "2001:4860:abc:def:1",
		"https://example.com/users?$skiptoken="+id, `{"LockToken":"`+id+`","ClientToken":"`+id+`","clientRequestToken":"`+id+`"}`, "$deltatoken="+id,
		"unlock_token=«SECRET:"+id+"»", "CLIENT_TOKEN=«SECRET:"+id+"»",
	)
}

package redact

import "testing"

func TestMarkupHidesNothing(t *testing.T) {
	key := random(letters+digits, 36)
	expect(t, newScanner(t, Options{}), "",
		"<b>Password:</b> «PASSWORD:Gr33n!Owl»", "Password: <code>«PASSWORD:Gr33n!Owl»</code>", `password="«PASSWORD:Gr33n<b>Owl»"`,
		"<b>Date of birth:</b>&nbsp;«BIRTH_DATE:09/12/1971»", `<p>Sort code: <span style="color: #333">«BANK:20-45-77»</span></p>`,
		"<p><strong>Phone:</strong> «PHONE:4155552671»</p>", "<span>Email</span><span>«EMAIL:ann@example.com»</span>",
		"Dear <b>«PERSON:Marta»</b> «PERSON:Okonkwo»,", `<span class="«GITHUB_TOKEN:ghp_`+key+`»">`, "<post><code>«ADDRESS:28014»</code></post>",
		`{"name":"«PERSON:Jos\u00e9 Mu\u00f1oz»"}`, `{"note":"lives at «ADDRESS:Hauptstra\u00dfe 5»"}`, "Dear «PERSON:Jos&eacute; O&#39;Neill»,",
		"Dear «PERSON:Andr=C3=A9 M=C3=BCller»,", "my card is «CARD:4111 1111 =\n1111 1111»", "DB_PASSWORD=\nPORT=5432",
		"Write to «EMAIL:andre.goncal=\nves@example.pt» soon", "a note from «PERSON:Marta Okon=\r\nkwo», who",
		"<password>«PASSWORD:a&lt;b1»</password>",
	)
}

func TestLabelsAsSystemsAndPeopleWriteThem(t *testing.T) {
	s := newScanner(t, Options{})
	expect(t, s, "Date_of_Birth__c", "«BIRTH_DATE:1988-02-29»")
	expect(t, s, "",
		`{"Account_Number__c":"«BANK:4455667788»","Phone__c":"«PHONE:4155552671»"}`, "Id,Routing_Number__c\n1,«BANK:021000021»\n2,«BANK:021000022»",
		"FP CCVI«CARD:4111111111111111»/«CARD:0927»",
		"my address is «ADDRESS:88 willow bend dr, austin tx 78745»", "it is «ADDRESS:27 alder road, leeds ls1 4ap» thanks", "i live at «ADDRESS:88 willow bend dr», please send it",
		"ADR;TYPE=home:;;«ADDRESS:12 Cedar Grove;Bristol;;BS9 1AB;UK»\r\nEND:VCARD", "Nr;Straße\n1;«ADDRESS:Im Winkel 3»\n2;«ADDRESS:Zur Mühle 19»",
		"my pw is «PASSWORD:hunter2!x» btw", "Mein Passwort lautet «PASSWORD:Herbst!2024x».",
		"we live a 20 minute drive away", "«ADDRESS:Calle de Alcalá 45, 3º B, 28014 Madrid»", "Agent: Postcode?\nCustomer: «ADDRESS:m14 5rt»",
	)
}

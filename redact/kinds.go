package redact

// Person is the kind of a person's name.
const Person = "PERSON"

// The other kinds of personal data.
const (
	kindEmail = "EMAIL"
	kindPhone = "PHONE"
	kindCard  = "CARD"
	kindIBAN  = "IBAN"
	kindSSN   = "SSN"
	kindIP    = "IP"

	kindAddress = "ADDRESS"
	kindBirth   = "BIRTH_DATE"
	kindBank    = "BANK"
)

// Kinds of secret that have no row in formats.
const (
	kindPassword   = "PASSWORD"
	kindSecret     = "SECRET"
	kindBearer     = "BEARER_TOKEN"
	kindBasic      = "BASIC_AUTH"
	kindJWT        = "JWT"
	kindPrivateKey = "PRIVATE_KEY"
	kindAWSKeyID   = "AWS_KEY_ID"
	kindAWSSecret  = "AWS_SECRET_KEY"
	kindAzureKey   = "AZURE_STORAGE_KEY"
	kindEntra      = "ENTRA_SECRET"
	kindCredential = "CREDENTIAL"
)

// secrecy ranks the kinds of secret: the more a kind says, the higher.
var secrecy = func() map[string]int {
	ranks := map[string]int{
		kindPassword: 1, kindSecret: 1, kindBearer: 2, kindBasic: 2,
		kindJWT: 3, kindAWSSecret: 3, kindAzureKey: 3, kindEntra: 3,
		kindPrivateKey: 5, kindCredential: 6,
	}
	for _, f := range formats {
		ranks[f.kind] = 4
	}
	return ranks
}()

// IsSecret reports whether kind names a secret rather than personal data.
// CREDENTIAL, the kind for a value known to be one of the worker's own, is a secret.
func IsSecret(kind string) bool { return secrecy[kind] > 0 }

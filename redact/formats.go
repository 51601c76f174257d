package redact

import "slices"

// format describes tokens that announce themselves with a prefix. There is no
// greatest length, because vendors lengthen their tokens.
type format struct {
	kind     string
	prefixes string // separated by spaces
	alphabet class
	least    int  // characters after the prefix
	anchored bool // the prefix also occurs inside words, so it must start one
}

var formats = []format{
	{"PARAPH_TOKEN", "paraph_api_", upper | digit, 40, false},
	{"ANTHROPIC_KEY", "sk-ant-", base64URL, 32, true},
	{"OPENAI_KEY", "sk-proj- sk-svcacct- sk-admin-", base64URL, 40, true},
	{"OPENAI_KEY", "sk-", alnum, 32, true},
	{"OPENROUTER_KEY", "sk-or-v1-", hex, 64, false},
	{"GROQ_KEY", "gsk_", alnum, 48, false},
	{"XAI_KEY", "xai-", base64URL, 70, true},
	{"PERPLEXITY_KEY", "pplx-", alnum, 48, false},
	{"HUGGINGFACE_TOKEN", "hf_", alnum, 34, true},
	{"REPLICATE_TOKEN", "r8_", alnum, 37, true},
	{"LANGSMITH_KEY", "lsv2_pt_ lsv2_sk_", hex | underscore, 43, false},
	{"PINECONE_KEY", "pcsk_", word, 69, false},
	{kindAWSKeyID, "AKIA ASIA ABIA ACCA", upper | digit, 16, true},
	{"BEDROCK_KEY", "ABSK", base64Std | equals, 109, true},
	{"GOOGLE_API_KEY", "AIza", base64URL, 35, true},
	{"GOOGLE_CLIENT_SECRET", "GOCSPX-", base64URL, 28, false},
	{"GOOGLE_ACCESS_TOKEN", "ya29.", base64URL | dot, 10, true},
	{"GITHUB_TOKEN", "ghp_ gho_ ghu_ ghr_", alnum, 36, false},
	{"GITHUB_TOKEN", "ghs_", base64URL | dot, 36, true},
	{"GITHUB_TOKEN", "github_pat_", word, 82, false},
	{"GITLAB_TOKEN", "glpat- gldt- glrt-", base64URL | dot, 20, false},
	{"NPM_TOKEN", "npm_", alnum, 36, false},
	{"PYPI_TOKEN", "pypi-AgEIcHlwaS5vcmc", base64URL, 50, false},
	{"DOCKER_TOKEN", "dckr_pat_", base64URL, 27, false},
	{"SLACK_TOKEN", "xoxb- xoxp-", alnum | hyphen, 21, false},
	{"SLACK_TOKEN", "xapp-", alnum | hyphen, 7, true},
	{"SLACK_WEBHOOK", "hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/", base64Std, 43, false},
	{"STRIPE_KEY", "sk_live_ sk_test_ rk_live_ rk_test_", alnum, 10, true},
	{"STRIPE_KEY", "whsec_", base64Std | equals, 32, false},
	{"SENDGRID_KEY", "SG.", base64URL | dot | equals, 66, true},
	{"SHOPIFY_TOKEN", "shpat_ shpca_ shppa_ shpss_", hex, 32, false},
	{"DIGITALOCEAN_TOKEN", "dop_v1_ doo_v1_ dor_v1_", hex, 64, false},
	{"DATABRICKS_TOKEN", "dapi", hex | hyphen, 32, true},
	{"VAULT_TOKEN", "hvs. hvb.", base64URL, 90, false},
	{"SUPABASE_KEY", "sb_secret_", base64URL, 31, false},
	{"LINEAR_KEY", "lin_api_", alnum, 40, false},
	{"NOTION_TOKEN", "ntn_", alnum, 46, false},
	{"AGE_KEY", "AGE-SECRET-KEY-1", upper | digit, 58, false},
}

// detector names the code that takes over where a keyword is found.
type detector uint8

const (
	byFormat detector = iota
	byName
	byShortName
	byJWT
	byEntra
	byPEM
	byURL
	byDSN
	byBearer
	byBasic
	byCookie
	byNetrc
	byCommand
	byBirth
	byBank
	bySwift
	byDirective
	byCardCode
	byExpiry
	byVCard
	byBox
	byPostcode
)

// markers are the keywords of secrets without a prefix, and of personal data that only a word gives away. They match in either case.
var markers = []struct {
	detector detector
	keywords []string
}{
	{byName, slices.DeleteFunc(slices.Clone(nameEndings), func(name string) bool { return len(name) < 3 })},
	{byShortName, []string{"pw:", "pw=", "pw "}},
	{byDirective, []string{"identified by", "requirepass", "masterauth"}},
	{bySwift, []string{":50", ":59"}},
	{byJWT, []string{".ey"}},
	{byEntra, []string{"0q~", "1q~", "2q~", "3q~", "4q~", "5q~", "6q~", "7q~", "8q~", "9q~"}},
	{byPEM, []string{"begin "}},
	{byURL, []string{"://", `:\/\/`}},
	{byDSN, []string{"@tcp("}},
	{byBearer, []string{"bearer "}},
	{byBasic, []string{"basic "}},
	{byCookie, []string{"cookie"}},
	{byNetrc, []string{"machine ", "default"}},
	{byCommand, []string{"curl", "mysql", "sshpass", "docker login", "redis-cli"}},
	{byBirth, []string{"born", "birth", "dob", "d.o.b", "d/o/b", "geboren", "geburtsdatum", "né le", "née le"}},
	{byBank, []string{"account", "acct", "acc ", "a/c", "s/c", "sort code", "sort-code", "sortcode", "routing", "aba", "bsb", "transit n", "konto", "kontonummer", "kto", "blz", "bankleitzahl"}},
	{byCardCode, []string{"cvv", "cvc", "csc", "cvn", "cv2", "security code", "security number", "card pin", "sec code", "digit code", "card code", "verification", "on the back"}},
	{byExpiry, []string{"exp ", "exp.", "exp:", "expir", "valid t", "valid u", "good thru"}},
	{byPostcode, []string{"postcode", "post code", "postal code", "zip ", "zipcode", "eircode", "plz "}},
	{byVCard, []string{"adr;", "adr:"}},
	{byBox, []string{"box "}},
}

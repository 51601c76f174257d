package catalog

// HeldCredentials returns, sorted, the credentials among a worker's own settings: each of
// secrets, and the passwords and keys inside each of urls.
func HeldCredentials(secrets []string, urls ...string) []string {
	found := credentials{}
	for _, secret := range secrets {
		found.add(secret)
	}
	for _, u := range urls {
		found.addEmbedded(u)
	}
	return sorted(found)
}

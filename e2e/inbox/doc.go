// Package inbox tests the approvers' page in Chromium, against the built worker
// and local OpenID Connect providers. To keep a picture of each page:
//
//	go test ./e2e/inbox -args -shots=/some/folder
package inbox

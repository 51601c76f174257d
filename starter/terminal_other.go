//go:build !unix

package main

func inBackground(int) bool { return false }

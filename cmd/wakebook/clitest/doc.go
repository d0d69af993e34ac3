// Package clitest tests the real binary as people and hosts use it.
package clitest

package rig

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
)

// Contains fails the test unless the text has every part.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%.3000s", part, text)
		}
	}
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test unless got is deeply equal to want.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %.600v\nwant %.600v", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

// Eventually polls until read returns want.
func Eventually[T any](t testing.TB, what string, want T, read func() T) {
	t.Helper()
	got := read()
	for deadline := time.Now().Add(timeout); !reflect.DeepEqual(got, want) && time.Now().Before(deadline); got = read() {
		time.Sleep(5 * time.Millisecond)
	}
	Equal(t, what, got, want)
}

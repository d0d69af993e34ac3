package journal

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"wakebook/events"
	"wakebook/journal/disk"
)

const hashKeySize = 32

// Keyed makes hashes that only this store's owner can compute, so that a short
// secret cannot be guessed from an event. It is not safe for concurrent use.
type Keyed struct {
	mac hash.Hash
	sum events.Hash
}

// Sum returns the keyed form of a SHA-256.
func (k *Keyed) Sum(plain events.Hash) events.Hash {
	k.sum = plain
	k.mac.Reset()
	k.mac.Write(k.sum[:])
	k.mac.Sum(k.sum[:0])
	return k.sum
}

// Session names a session without saying which, as its tombstone does.
func (k *Keyed) Session(id string) events.Hash { return k.Sum(sha256.Sum256([]byte(id))) }

// Keyed returns a keyed hasher, making the store's key on first use.
func (j *Journal) Keyed() (*Keyed, error) {
	if err := j.Create(); err != nil {
		return nil, err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.hashKey == nil {
		key, err := j.key("hash.key", func() ([]byte, error) {
			key := make([]byte, hashKeySize)
			_, err := rand.Read(key)
			return key, err
		})
		if err != nil {
			return nil, err
		}
		if len(key) != hashKeySize {
			return nil, fmt.Errorf("%s is damaged: it has %d bytes, not %d", j.Path("keys", "hash.key"), len(key), hashKeySize)
		}
		j.hashKey = key
	}
	return &Keyed{mac: hmac.New(sha256.New, j.hashKey)}, nil
}

// key reads a key file, or has exactly one process generate it.
func (j *Journal) key(name string, generate func() ([]byte, error)) ([]byte, error) {
	path := j.Path("keys", name)
	if key, err := disk.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	unlock, err := disk.Lock(j.LockPath("keys"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if key, err := disk.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	if err := disk.MakeDir(j.Path("keys")); err != nil {
		return nil, err
	}
	key, err := generate()
	if err != nil {
		return nil, err
	}
	return key, disk.Replace(path, disk.Bytes(key))
}

// PublicKeys returns the keys that have signed this store's seals, oldest
// first. There is more than one only if a signing key was lost.
func (j *Journal) PublicKeys() ([]string, error) {
	text, err := disk.ReadFile(j.Path("keys", "seal.pub"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	keys := slices.DeleteFunc(strings.Fields(string(text)), func(key string) bool { return CheckKey(key) != nil })
	// The signing key vouches for itself, should the list have lost it.
	private, _ := disk.ReadFile(j.Path("keys", "seal.key"))
	parts := strings.SplitN(strings.TrimSpace(string(private)), "+", 5) // PRIVATE, KEY, name, hash, key
	if len(parts) != 5 || slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, parts[2]+"+"+parts[3]+"+") }) {
		return keys, nil
	}
	if seed, _ := base64.StdEncoding.DecodeString(parts[4]); len(seed) == 1+ed25519.SeedSize {
		public := ed25519.NewKeyFromSeed(seed[1:]).Public().(ed25519.PublicKey)
		if key, err := note.NewEd25519VerifierKey(parts[2], public); err == nil {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func (j *Journal) signer() (note.Signer, error) {
	key, err := j.key("seal.key", func() ([]byte, error) {
		known, err := j.PublicKeys()
		if err != nil {
			return nil, err
		}
		origin := "wakebook/" + events.NewID().String()
		if len(known) > 0 {
			origin, _, _ = strings.Cut(known[0], "+")
		}
		private, public, err := note.GenerateKey(rand.Reader, origin)
		if err != nil {
			return nil, err
		}
		list := strings.Join(append(known, public), "\n") + "\n"
		return []byte(private + "\n"), disk.Replace(j.Path("keys", "seal.pub"), disk.Bytes([]byte(list)))
	})
	if err != nil {
		return nil, err
	}
	signer, err := note.NewSigner(strings.TrimSpace(string(key)))
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w; move it away, and a new key will be made", j.Path("keys", "seal.key"), err)
	}
	return signer, nil
}

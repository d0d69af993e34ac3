package clitest

// This file is a second checker of bundles, written from docs/export.md. It uses only the standard library.

import (
	"archive/zip"
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	endian "encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// checkBundleByTheDocs returns the numbers of the events that a bundle proves.
func checkBundleByTheDocs(path string) (seqs []uint64, err error) {
	z, err := zip.OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer z.Close()
	files := map[string][]byte{}
	for _, f := range z.File {
		in, err := f.Open()
		if _, twice := files[f.Name]; err != nil || twice {
			return nil, fmt.Errorf("%s is unreadable, or there twice", f.Name)
		}
		if files[f.Name], err = io.ReadAll(in); err != nil {
			return nil, err
		}
	}
	text, err := openNote(files["manifest.sig"], files["key.pub"])
	if err != nil || text != fmt.Sprintf("wakebook bundle manifest\n%x\n", sha256.Sum256(files["manifest.json"])) {
		return nil, errors.Join(errors.New("the manifest is not signed"), err)
	}
	var manifest struct {
		Version  int
		Journals []struct {
			Machine string
			Events  int
		}
		Files []struct{ Path, SHA256 string }
	}
	if err := json.Unmarshal(files["manifest.json"], &manifest); err != nil || manifest.Version != 1 || len(files) != len(manifest.Files)+2 {
		return nil, errors.New("the manifest does not list the files")
	}
	for _, f := range manifest.Files {
		if content, there := files[f.Path]; !there || fmt.Sprintf("%x", sha256.Sum256(content)) != f.SHA256 {
			return nil, fmt.Errorf("%s was changed", f.Path)
		}
	}
	for _, journal := range manifest.Journals {
		dir := ""
		if journal.Machine != "" {
			dir = "machines/" + journal.Machine + "/"
		}
		seal, err := openNote(files[dir+"seal.txt"], files[dir+"key.pub"])
		if err != nil {
			return nil, err
		}
		proved, err := checkProof(files[dir+"records.bin"], string(files[dir+"proof.txt"]), strings.Split(seal, "\n"))
		if err != nil || len(proved) != journal.Events {
			return nil, errors.Join(errors.New("the records are not proved"), err)
		}
		seqs = append(seqs, proved...)
	}
	return seqs, nil
}

// openNote returns the text of a signed note.
func openNote(note, key []byte) (string, error) {
	keyParts := strings.SplitN(strings.TrimSuffix(string(key), "\n"), "+", 3)
	text, last, _ := strings.Cut(string(note), "\n\n")
	line := strings.Fields(last)
	if len(keyParts) != 3 || len(line) != 3 || line[0] != "—" || line[1] != keyParts[0] {
		return "", errors.New("malformed note or key")
	}
	public, _ := base64.StdEncoding.DecodeString(keyParts[2])
	signature, _ := base64.StdEncoding.DecodeString(line[2])
	id := sha256.Sum256(append([]byte(keyParts[0]+"\n"), public...))
	if len(public) != 33 || public[0] != 1 || len(signature) != 68 || !bytes.Equal(signature[:4], id[:4]) || !ed25519.Verify(public[1:], []byte(text+"\n"), signature[4:]) {
		return "", errors.New("bad signature")
	}
	return text + "\n", nil
}

func checkProof(records []byte, proof string, seal []string) (seqs []uint64, err error) {
	type piece struct{ first, count uint64 }
	known, given := map[piece][]byte{}, 0
	for line := range strings.Lines(proof) {
		var p piece
		var hash string
		if _, err := fmt.Sscan(line, &p.first, &p.count, &hash); err != nil {
			return nil, err
		}
		known[p], _ = base64.StdEncoding.DecodeString(hash)
		given++
	}
	for len(records) > 0 {
		if len(records) < 4 || len(records)-4 < max(int(endian.LittleEndian.Uint32(records)), 44) {
			return nil, errors.New("a record is cut short")
		}
		record := records[4 : 4+endian.LittleEndian.Uint32(records)]
		records = records[4+len(record):]
		leaf := sha256.Sum256(append([]byte{0}, record...))
		if record[0] == 0x9d {
			copy(leaf[:], record[len(record)-32:])
		}
		seq := endian.BigEndian.Uint64(record[2:10])
		known[piece{seq, 1}], seqs = leaf[:], append(seqs, seq)
		given++
	}
	// The tree hash of RFC 6962, section 2.1, which stops wherever a hash is given.
	var hash func(piece) []byte
	hash = func(p piece) []byte {
		if h := known[p]; h != nil {
			given--
			return h
		}
		if p.count <= 1 {
			err = fmt.Errorf("nothing stands for event %d", p.first)
			return nil
		}
		half := uint64(1)
		for half*2 < p.count {
			half *= 2
		}
		sum := sha256.Sum256(bytes.Join([][]byte{{1}, hash(piece{p.first, half}), hash(piece{p.first + half, p.count - half})}, nil))
		return sum[:]
	}
	size, _ := strconv.ParseUint(seal[1], 10, 64)
	if root := hash(piece{1, size}); err == nil && (base64.StdEncoding.EncodeToString(root) != seal[2] || given != 0) {
		err = errors.New("the root is not the seal's, or a record or line is left over")
	}
	return seqs, err
}

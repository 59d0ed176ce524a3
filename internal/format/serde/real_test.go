//go:build services

package serde

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	ft "github.com/weir/weir/internal/format/formattest"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/test/realsvc"
)

// typed is a value as a person would type it.
type typed struct {
	encoding      job.Encoding
	charset, text string
}

func (v typed) serde(t *testing.T) job.Serde {
	set, err := job.ParseCharset(v.charset)
	ft.Must(t, err)
	return job.Serde{Encoding: v.encoding, Charset: set}
}

func typedValues() []typed {
	values := []typed{{job.String, "GBK", "北京 億"}, {job.String, "Shift_JIS", "表示"}, {job.String, "UTF-16LE", "é😀"}}
	add := func(e job.Encoding, texts ...string) {
		for _, text := range texts {
			values = append(values, typed{e, "UTF-8", text})
		}
	}
	add(job.String, "", "é😀\t\"\\\x00")
	add(job.Long, "0", "-1", "9007199254740993", "-9223372036854775808", "9223372036854775807")
	add(job.Int, "-1", "-2147483648", "2147483647")
	add(job.Short, "-1", "-32768", "32767")
	add(job.Float, "-0.0", "0.1", "NaN", "Infinity", "-Infinity", "1.4E-45", "3.4028235E38", "1.00000017881393421514957253748434595763683319091796875001")
	add(job.Double, "-0.0", "0.1", "NaN", "Infinity", "-Infinity", "4.9E-324", "1.7976931348623157E308")
	for r, n := rand.New(rand.NewPCG(1, 1)), 0; n < 200; n++ {
		bits := r.Uint64()
		add(job.Long, fmt.Sprint(int64(bits)))
		add(job.Int, fmt.Sprint(int32(bits)))
		add(job.Short, fmt.Sprint(int16(bits)))
		add(job.Float, fmt.Sprint(math.Float32frombits(uint32(bits))))
		add(job.Double, fmt.Sprint(math.Float64frombits(bits)))
	}
	return values
}

// serializeInJava returns the bytes that kafka-clients writes for each value.
func serializeInJava(t *testing.T, values []typed) (all [][]byte) {
	var input bytes.Buffer
	for _, v := range values {
		fmt.Fprintf(&input, "%s\t%s\t%s\n", v.encoding, v.charset, v.text)
	}
	java := exec.CommandContext(t.Context(), "java", "-cp", filepath.Join(realsvc.KafkaJars(t), "*"), "testdata/Serializers.java")
	java.Stdin, java.Stderr = &input, os.Stderr
	output, err := java.Output()
	ft.Must(t, err)
	for line := range strings.Lines(string(output)) {
		data, err := hex.DecodeString(strings.TrimSpace(line))
		ft.Must(t, err)
		all = append(all, data)
	}
	if len(all) != len(values) {
		t.Fatalf("Java answered %d of %d lines", len(all), len(values))
	}
	return all
}

// Weir writes Java's bytes, and what it reads from them is, to Java, the same value again.
func TestRealJavaSerializers(t *testing.T) {
	values := typedValues()
	java := serializeInJava(t, values)
	for i, v := range values {
		if data, err := encode(t, v.serde(t), v.text); err != nil || !bytes.Equal(data, java[i]) {
			t.Errorf("%v: wrote %x, %v; Java writes %x", v, data, err, java[i])
		}
		translator, err := NewTranslator(v.serde(t))
		ft.Must(t, err)
		text, _, err := translator.Translate(t.Context(), java[i])
		ft.Must(t, err)
		if values[i].text = string(text); text[0] == '"' {
			ft.Must(t, json.Unmarshal(text, &values[i].text))
		}
	}
	for i, again := range serializeInJava(t, values) {
		if !bytes.Equal(again, java[i]) {
			t.Errorf("read %x as %v, which to Java is %x", java[i], values[i], again)
		}
	}
}

package format

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// FloatRepr is repr(x): the shortest text that reads back as x.
func FloatRepr(x float64) string {
	s := spec{precision: noPrecision}
	return s.float(x)
}

// Float is format(x, text).
func Float(x float64, text string) (string, error) {
	s, err := parseSpec(text, "float")
	if err != nil {
		return "", err
	}
	if s.verb != 0 && !s.verbIn("eEfFgGn%") {
		return "", s.unknownVerb("float")
	}
	return s.float(x), nil
}

func (s *spec) float(x float64) string {
	if s.verb == '%' {
		x *= 100
	}
	text := s.magnitude(math.Abs(x))
	if s.verbIn("EFG") {
		text = strings.ToUpper(text)
	}
	negative := math.Signbit(x) && !math.IsNaN(x)
	if s.noNegativeZero && !math.IsInf(x, 0) && strings.Trim(text, "0.eE+") == "" {
		negative = false
	}
	if s.verb == '%' {
		text += "%"
	}
	tail := strings.TrimLeft(text, "0123456789")
	return s.number(negative, "", text[:len(text)-len(tail)], tail)
}

// magnitude writes a float that has no sign.
func (s *spec) magnitude(x float64) string {
	precision := s.precision
	if precision == noPrecision && s.verb != 0 {
		precision = 6
	}
	var mantissa, exponent string
	switch {
	case math.IsNaN(x):
		return "nan"
	case math.IsInf(x, 0):
		return "inf"
	case s.verbIn("fF%"):
		mantissa = strconv.FormatFloat(x, 'f', precision, 64)
	case s.verbIn("eE"):
		mantissa, exponent = scientific(x, precision)
	default:
		mantissa, exponent = s.general(x, precision)
	}
	hasPoint := strings.Contains(mantissa, ".")
	switch {
	case !hasPoint && s.verb == 0 && exponent == "":
		mantissa += ".0"
	case !hasPoint && s.alternate:
		mantissa += "."
	}
	return mantissa + exponent
}

func scientific(x float64, decimals int) (mantissa, exponent string) {
	text := strconv.FormatFloat(x, 'e', decimals, 64)
	e := strings.IndexByte(text, 'e')
	return text[:e], text[e:]
}

// general writes so many significant digits, or as few as will do, with an exponent only if it is far from zero.
func (s *spec) general(x float64, digits int) (mantissa, exponent string) {
	decimals, firstScientific := noPrecision, 16
	if digits != noPrecision {
		decimals = max(digits, 1) - 1
		firstScientific = decimals + 1
		if s.verb == 0 {
			firstScientific-- // to leave a digit for ".0"
		}
	}
	mantissa, exponent = scientific(x, decimals)
	if power, _ := strconv.Atoi(exponent[1:]); -4 <= power && power < firstScientific {
		if digits != noPrecision {
			decimals -= power
		}
		mantissa, exponent = strconv.FormatFloat(x, 'f', decimals, 64), ""
	}
	if !s.alternate && strings.Contains(mantissa, ".") {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	}
	return mantissa, exponent
}

// Round is round(x, ndigits): the exact value of x rounded in decimal, with ties going to the even digit.
func Round(x float64, ndigits int64) (float64, error) {
	const mostDecimals, mostWholeDigits = 323, 308
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0) || ndigits > mostDecimals:
		return x, nil
	case ndigits < -mostWholeDigits:
		return math.Copysign(0, x), nil
	case ndigits >= 0:
		return strconv.ParseFloat(strconv.FormatFloat(x, 'f', int(ndigits), 64), 64)
	}
	rounded, _ := roundToPowerOfTen(new(big.Rat).SetFloat64(x), -ndigits).Float64()
	if math.IsInf(rounded, 0) {
		return 0, &Error{"OverflowError", "rounded value too large to represent"}
	}
	return math.Copysign(rounded, x), nil
}

// RoundInt is round(n, ndigits).
func RoundInt(n, ndigits int64) (int64, error) {
	const mostDigits = 20
	if ndigits >= 0 {
		return n, nil
	}
	rounded := roundToPowerOfTen(big.NewRat(n, 1), -max(ndigits, -mostDigits))
	if !rounded.IsInt64() {
		return 0, errTooLarge
	}
	return rounded.Int64(), nil
}

func roundToPowerOfTen(x *big.Rat, power int64) *big.Int {
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(power), nil)
	divisor := new(big.Int).Mul(unit, x.Denom())
	quotient, remainder := new(big.Int).DivMod(x.Num(), divisor, new(big.Int))
	if half := remainder.Lsh(remainder, 1).Cmp(divisor); half > 0 || half == 0 && quotient.Bit(0) == 1 {
		quotient.Add(quotient, big.NewInt(1))
	}
	return quotient.Mul(quotient, unit)
}

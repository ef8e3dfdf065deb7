package compile

import (
	"math/big"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// maxExactBits bounds the integers on the way to a constant.
const maxExactBits = 256

// exact returns the value of arithmetic on int literals, or nil. It lets 2**63 - 1 pass 64 bits on its way.
func (c *compiler) exact(e syntax.Expr) *big.Int {
	n, known := c.exacts[e]
	if !known {
		if n = c.exactOnce(e); n != nil && n.BitLen() > maxExactBits {
			n = nil
		}
		c.exacts[e] = n
	}
	return n
}

func (c *compiler) exactOnce(e syntax.Expr) *big.Int {
	switch n := e.(type) {
	case *syntax.Constant:
		if literal, ok := n.Value.(int64); ok {
			return big.NewInt(literal)
		}
	case *syntax.UnaryOp:
		if operand := c.exact(n.Operand); operand != nil && n.Op == syntax.USub {
			return new(big.Int).Neg(operand)
		}
	case *syntax.BinOp:
		if a, b := c.exact(n.Left), c.exact(n.Right); a != nil && b != nil {
			return exactBinary(n.Op, a, b)
		}
	}
	return nil
}

func exactBinary(op syntax.Op, a, b *big.Int) *big.Int {
	isSmallCount := b.IsUint64() && b.Uint64() <= maxExactBits
	switch result := new(big.Int); {
	case op == syntax.Add:
		return result.Add(a, b)
	case op == syntax.Sub:
		return result.Sub(a, b)
	case op == syntax.Mult:
		return result.Mul(a, b)
	case op == syntax.Pow && isSmallCount:
		return result.Exp(a, b, nil)
	case op == syntax.LShift && isSmallCount:
		return result.Lsh(a, uint(b.Uint64()))
	}
	return nil
}

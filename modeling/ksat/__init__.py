"""KSAT (Roy et al.): a scheme of concepts steers one self-attention layer per outcome."""

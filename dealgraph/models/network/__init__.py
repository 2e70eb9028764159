"""News networks (Jin et al.): who has impact on whom, and each company's place among the others."""

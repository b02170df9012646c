"""Having a language model take a study's screens. Its answers have tables of their own."""

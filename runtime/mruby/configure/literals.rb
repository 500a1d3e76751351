# Shows how mrbc writes a big integer, by what must be read after it.
[123456789012345678901234567890, "end"]

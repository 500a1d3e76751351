# BasicObject#!= is the library's own method.
p 1.method(:!=).parameters

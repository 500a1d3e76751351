;;; Compiles a mini program with Chez Scheme, as a peer and an oracle:
;;;
;;;   chezscheme --script chez-compile.ss PROGRAM.lang OUT.so
;;;   chezscheme --program OUT.so [INT...]
;;;
;;; Records are vectors, nil is the void object, and arithmetic is on fixnums,
;;; which have mini's 61 bits. Chez chooses its own order of evaluation.

(define prelude
  '((import (rename (only (chezscheme) fx+ fx- fx* fxquotient fxremainder
                          fxmodulo fx= fx< fx<= fx> fx>= fixnum? vector vector?
                          make-vector vector-ref vector-set! vector-length)
                    (fx+ +) (fx- -) (fx* *) (fxquotient quotient)
                    (fxremainder remainder) (fxmodulo modulo) (fx= =) (fx< <)
                    (fx<= <=) (fx> >) (fx>= >=) (fixnum? integer?)
                    (vector record) (vector? record?) (make-vector make-record)
                    (vector-ref record-ref) (vector-set! record-set!)
                    (vector-length record-length)))
    (define nil (void))
    (define (nil? value) (eq? value nil))
    (define (gc) (collect))
    (define (argument index)
      (let ((arguments (command-line-arguments)))
        (and (< -1 index (length arguments))
             (string->number (list-ref arguments index)))))
    (define (print value)
      (let show ((value value) (enclosing '()))
        (cond ((nil? value) (display "nil"))
              ((procedure? value) (display "#<procedure>"))
              ((not (record? value)) (display value))
              ((memq value enclosing) (display "..."))
              (else (display "(record")
                    (vector-for-each
                      (lambda (field)
                        (display " ")
                        (show field (cons value enclosing)))
                      value)
                    (display ")"))))
      (newline))))

(define (read-all port)
  (let ((form (read port)))
    (if (eof-object? form) '() (cons form (read-all port)))))

;; A Scheme body wants its definitions first, so expressions become definitions.
(define (as-body forms)
  (let ((form (car forms)) (rest (cdr forms)))
    (cond ((null? rest) forms)
          ((and (pair? form) (eq? (car form) 'define)) (cons form (as-body rest)))
          (else (cons `(define ,(gensym) ,form) (as-body rest))))))

(let ((forms (call-with-input-file (car (command-line-arguments)) read-all)))
  (optimize-level 2)
  (compile-to-file `((let () ,@prelude (print (let () ,@(as-body forms)))))
                   (cadr (command-line-arguments))))
